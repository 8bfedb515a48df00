;; Arguments and the result travel in registers, and a call goes straight to its callee.
(func $scale (param $count i32) (param $unit f64) (result f64)
  (f64.mul (f64.convert_i32_s (local.get $count)) (local.get $unit)))
(func $twice (param $unit f64) (result f64)
  (call $scale (i32.const 2) (local.get $unit)))
