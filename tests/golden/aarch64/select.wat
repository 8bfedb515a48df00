;; A comparison fuses with its select, which doesn't branch.
(func (param $x i64) (param $y i64) (result i64)
  (select (local.get $x) (local.get $y) (i64.lt_u (local.get $x) (local.get $y))))

(;
.function function_0 (i64, i64) -> (i64)
    local_get 0
             0  str x30, [sp, #-0x10]!
             4  add x9, x28, #0x38
             8  adrp x17, <stack limit>
             c  ldr x16, [x17, <stack limit>]
            10  cmp x9, x16
            14  b.hi .28
    local_get 1
    local_get 0
    local_get 1
    i64_lt_u
    select
            18  cmp x0, x1
            1c  csel x0, x0, x1, lo
    return
            20  ldr x30, [sp], #0x10
            24  ret
    local_get 0
            28  bl <slow call>
;)
