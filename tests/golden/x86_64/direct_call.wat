;; Arguments and the result travel in registers, and a call goes straight to its callee.
(func $scale (param $count i32) (param $unit f64) (result f64)
  (f64.mul (f64.convert_i32_s (local.get $count)) (local.get $unit)))
(func $twice (param $unit f64) (result f64)
  (call $scale (i32.const 2) (local.get $unit)))

(;
.function scale (i32, f64) -> (f64)
    local_get 0
             0  lea rax, [rbp-0x58]
             4  cmp rax, [<stack limit>]
             b  ja .1c
    f64_convert_i32_s
             d  xorps xmm1, xmm1
            10  cvtsi2sd xmm1, esi
    local_get 1
    f64_mul
            14  mulsd xmm1, xmm0
    return
            18  movaps xmm0, xmm1
            1b  ret
    local_get 0
            1c  call <slow call>
.function twice (f64) -> (f64)
    i32_const 2
             0  lea rax, [rbp-0x60]
             4  cmp rax, [<stack limit>]
             b  ja .20
    local_get 0
    call scale
             d  mov esi, 2
            12  add rbp, 0x10
            16  call scale
            1b  add rbp, -0x10
    return
            1f  ret
    i32_const 2
            20  call <slow call>
;)
