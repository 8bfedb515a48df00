;; A comparison fuses with its select, which doesn't branch.
(func (param $x i64) (param $y i64) (result i64)
  (select (local.get $x) (local.get $y) (i64.lt_u (local.get $x) (local.get $y))))
