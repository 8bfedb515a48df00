;; A comparison, a test for zero and a test of a bit each fuse with their branch.
(func (param $x i32) (param $y i32) (result i32)
  (block $out
    (br_if $out (i32.lt_s (local.get $x) (local.get $y)))
    (br_if $out (i32.eqz (local.get $y)))
    (br_if $out (i32.and (local.get $x) (i32.const 8)))
    (return (i32.const 1)))
  (i32.const 2))

(;
.function function_0 (i32, i32) -> (i32)
    local_get 0
             0  lea rax, [rbp-0x58]
             4  cmp rax, [<stack limit>]
             b  ja .27
    local_get 1
    i32_lt_s
    br_if L13
             d  cmp esi, edi
             f  jl .21
    local_get 1
    i32_eqz
    br_if L13
            11  test edi, edi
            13  je .21
    local_get 0
    i32_const 8
    i32_and
    br_if L13
            15  test sil, 8
            19  jne .21
    i32_const 1
    return
            1b  mov eax, 1
            20  ret
L13:
    i32_const 2
    return
            21  mov eax, 2
            26  ret
    local_get 0
            27  call <slow call>
;)
