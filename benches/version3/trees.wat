;; Builds and walks short-lived binary trees, beside one that stays.
(module
  (type $tree (struct (field $left (ref null $tree)) (field $right (ref null $tree))))
  (func $build (param $depth i32) (result (ref $tree))
    (if (i32.eqz (local.get $depth)) (then (return (struct.new_default $tree))))
    (local.set $depth (i32.sub (local.get $depth) (i32.const 1)))
    (struct.new $tree (call $build (local.get $depth)) (call $build (local.get $depth))))
  (func $count (param $tree (ref null $tree)) (result i32)
    (if (ref.is_null (struct.get $tree $left (local.get $tree))) (then (return (i32.const 1))))
    (i32.add (i32.const 1)
      (i32.add (call $count (struct.get $tree $left (local.get $tree))) (call $count (struct.get $tree $right (local.get $tree))))))
  (func (export "main") (result i32) (local $lasting (ref $tree)) (local $round i32) (local $sum i32)
    (local.set $lasting (call $build (i32.const 17)))
    (loop $next
      (local.set $sum (i32.add (local.get $sum)
        (call $count (call $build (i32.add (i32.const 4) (i32.rem_u (local.get $round) (i32.const 13)))))))
      (br_if $next (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1))) (i32.const 2600))))
    (i32.add (local.get $sum) (call $count (local.get $lasting)))))
