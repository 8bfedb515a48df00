;; A comparison fuses with its select, which doesn't branch.
(func (param $x i64) (param $y i64) (result i64)
  (select (local.get $x) (local.get $y) (i64.lt_u (local.get $x) (local.get $y))))

(;
.function function_0 (i64, i64) -> (i64)
    local_get 0
             0  lea rax, [rbp-0x48]
             4  cmp rax, [<stack limit>]
             b  ja .18
    local_get 1
    local_get 0
    local_get 1
    i64_lt_u
    select
             d  cmp rsi, rdi
            10  mov rax, rdi
            13  cmovb rax, rsi
    return
            17  ret
    local_get 0
            18  call <slow call>
;)
