;; A loop keeps its float and integer locals in registers.
(func (param $x f64) (param $turns i32) (result f64) (local $sum f64)
  (loop $again
    (local.set $sum (f64.add (f64.mul (local.get $sum) (local.get $x)) (local.get $x)))
    (br_if $again (local.tee $turns (i32.sub (local.get $turns) (i32.const 1)))))
  (local.get $sum))

(;
.function function_0 (f64, i32) -> (f64)
L0:
    local_get 2
             0  lea rax, [rbp-0x50]
             4  cmp rax, [<stack limit>]
             b  ja .31
             d  xorps xmm1, xmm1
            10  movsd [rbp-0x80], xmm0
            15  nop [rax+rax]
            1d  nop [rax]
    local_get 0
    f64_mul
            20  mulsd xmm1, xmm0
    local_get 0
    f64_add
            24  addsd xmm1, xmm0
    local_set 2
    local_get 1
    i32_const 1
    i32_sub
            28  add esi, -1
    local_tee 1
    br_if L0
            2b  jne .20
    local_get 2
    return
            2d  movaps xmm0, xmm1
            30  ret
    local_get 2
            31  call <slow call>
;)
