;; Division by a constant is a multiplication, with no check for zero.
(func (param $x i32) (result i32)
  (i32.div_u (local.get $x) (i32.const 10)))
