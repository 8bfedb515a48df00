;; A comparison, a test for zero and a test of a bit each fuse with their branch.
(func (param $x i32) (param $y i32) (result i32)
  (block $out
    (br_if $out (i32.lt_s (local.get $x) (local.get $y)))
    (br_if $out (i32.eqz (local.get $y)))
    (br_if $out (i32.and (local.get $x) (i32.const 8)))
    (return (i32.const 1)))
  (i32.const 2))
