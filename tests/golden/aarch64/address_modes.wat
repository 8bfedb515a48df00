;; An access adds its own base and offset, a scaled sum is one instruction, and no bound is checked.
(memory 1)
(func (param $array i32) (param $index i32)
  (i32.store8 offset=12
    (local.get $array)
    (i32.load16_s (i32.add (local.get $array) (i32.shl (local.get $index) (i32.const 1))))))

(;
.function function_0 (i32, i32) -> ()
    local_get 0
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x38
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .30
    local_get 0
    local_get 1
    i32_const 1
    i32_shl
    i32_add
            18  add w1, w0, w1, lsl #1
    i32_load16_s 0
            1c  ldrsh w1, [x27, x1]
    i32_store8 12
            20  add x17, x27, x0
            24  strb w1, [x17, #0xc]
    return
            28  ldr x30, [sp], #0x10
            2c  ret
    local_get 0
            30  bl <slow call>
;)
