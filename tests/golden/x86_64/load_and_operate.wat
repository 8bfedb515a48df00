;; A load that only the next instruction reads becomes its operand, or goes to a scratch register.
(memory 1)
(func (param $sum i32) (param $at i32) (result i32)
  (i32.add (local.get $sum) (i32.load (local.get $at))))
