;; An access adds its own base and offset, a scaled sum is one instruction, and no bound is checked.
(memory 1)
(func (param $array i32) (param $index i32)
  (i32.store8 offset=12
    (local.get $array)
    (i32.load16_s (i32.add (local.get $array) (i32.shl (local.get $index) (i32.const 1))))))
