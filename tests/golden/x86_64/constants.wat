;; A constant is an immediate of the instruction that takes it, and constant arithmetic is folded.
(func (param $x i32) (result i32)
  (i32.xor
    (i32.and (i32.add (local.get $x) (i32.mul (i32.const 6) (i32.const 7))) (i32.const 0xff0))
    (i32.const 1)))
