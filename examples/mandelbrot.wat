;; Draws the Mandelbrot set:  opforge run examples/mandelbrot.wat
;; One point's escape time:   opforge run --invoke escape examples/mandelbrot.wat -0.75 0.1
(module
  (import "wasi_snapshot_preview1" "fd_write"
    (func $fd_write (param $fd i32) (param $buffers i32) (param $count i32) (param $written i32) (result i32)))

  ;; 0: a buffer's address and length.  8: the count of bytes written.  16: shades.  32: one row.
  (memory (export "memory") 1)
  (data (i32.const 16) "   .:-=+*#%%%%%@")

  (global $columns i32 (i32.const 72))
  (global $rows i32 (i32.const 25))
  (global $patience i32 (i32.const 16384))

  ;; The steps that z = z * z + c takes to leave the disc of radius 2, up to $patience.
  (func $escape (export "escape") (param $cx f64) (param $cy f64) (result i32)
    (local $x f64) (local $y f64) (local $xx f64) (local $yy f64) (local $steps i32)
    (block $done
      (loop $step
        (local.set $xx (f64.mul (local.get $x) (local.get $x)))
        (local.set $yy (f64.mul (local.get $y) (local.get $y)))
        (br_if $done (f64.gt (f64.add (local.get $xx) (local.get $yy)) (f64.const 4)))
        (local.set $y (f64.add (f64.mul (f64.add (local.get $x) (local.get $x)) (local.get $y)) (local.get $cy)))
        (local.set $x (f64.add (f64.sub (local.get $xx) (local.get $yy)) (local.get $cx)))
        (local.set $steps (i32.add (local.get $steps) (i32.const 1)))
        (br_if $step (i32.lt_u (local.get $steps) (global.get $patience)))))
    (local.get $steps))

  ;; Each doubling of the steps is one shade darker.
  (func $shade (param $steps i32) (result i32)
    (i32.load8_u offset=16 (i32.sub (i32.const 32) (i32.clz (local.get $steps)))))

  ;; Where the point at $index is, of $count points spread evenly over $span from $start.
  (func $spread (param $index i32) (param $count i32) (param $start f64) (param $span f64) (result f64)
    (f64.add
      (local.get $start)
      (f64.div
        (f64.mul (local.get $span) (f64.convert_i32_u (local.get $index)))
        (f64.convert_i32_u (i32.sub (local.get $count) (i32.const 1))))))

  (func $draw_row (param $y f64)
    (local $column i32)
    (loop $next
      (i32.store8 offset=32
        (local.get $column)
        (call $shade
          (call $escape
            (call $spread (local.get $column) (global.get $columns) (f64.const -2.1) (f64.const 2.8))
            (local.get $y))))
      (local.set $column (i32.add (local.get $column) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $column) (global.get $columns))))
    (i32.store8 offset=32 (local.get $column) (i32.const 10))
    (i32.store (i32.const 0) (i32.const 32))
    (i32.store (i32.const 4) (i32.add (local.get $column) (i32.const 1)))
    (drop (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))

  (func (export "_start")
    (local $row i32)
    (loop $next
      (call $draw_row (call $spread (local.get $row) (global.get $rows) (f64.const -1.125) (f64.const 2.25)))
      (local.set $row (i32.add (local.get $row) (i32.const 1)))
      (br_if $next (i32.lt_u (local.get $row) (global.get $rows))))))
