;; A load that only the next instruction reads becomes its operand, or goes to a scratch register.
(memory 1)
(func (param $sum i32) (param $at i32) (result i32)
  (i32.add (local.get $sum) (i32.load (local.get $at))))

(;
.function function_0 (i32, i32) -> (i32)
    local_get 0
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x28
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .28
    local_get 1
    i32_load 0
    i32_add
            18  ldr w16, [x27, x1]
            1c  add w0, w0, w16
    return
            20  ldr x30, [sp], #0x10
            24  ret
    local_get 0
            28  bl <slow call>
;)
