opforge profile 1
machine Wasm
op 920901529 236098 local_get
op 465178887 122398 i32_const
op 345667191 57166 i32_add
op 187276175 46889 br_if
op 172068354 54507 local_set
op 169300410 41651 local_tee
op 91711978 46357 i32_load
op 89144860 3627 i32_lt_u
op 84113266 4310 return
op 82745667 14620 call
op 63786879 12565 i32_load8_u
op 47200082 504 f64_mul
op 39593034 11860 i32_and
op 39343622 26731 i32_store
op 36101788 7400 i32_shl
op 33250077 547 f64_load
op 21236333 5252 i32_store8
op 20273635 12391 i32_eqz
op 19560280 238 f64_store
op 19220065 478 f64_add
op 19196870 15906 br
op 17021171 3837 i32_shr_u
op 16800000 156 f64_sub
op 16014115 6088 i32_ne
op 13794902 7384 i32_sub
op 11805444 2963 i32_load16_u
op 10830780 3949 i32_gt_u
op 9553210 7579 i64_const
op 9044652 2434 i32_store16
op 8000165 1136 f64_const
op 7806314 4013 i32_eq
op 7584530 2572 i32_lt_s
op 7553152 2137 i32_gt_s
op 7540756 4092 i32_or
op 7528578 4123 i64_load
op 7402784 1524 i32_xor
op 7381537 807 br_table
op 7358446 4364 select
op 6794635 5616 i64_store
op 3735531 1290 i64_add
op 3492929 2799 i32_mul
op 3095450 1636 global_set_i32
op 2877808 478 i32_load8_s
op 2810000 61 f64_div
op 2810000 5 f64_sqrt
op 2608005 1675 i32_ge_u
op 2427697 1523 i32_le_u
op 2386814 165 i64_load8_u
op 2240258 524 i32_le_s
op 2176889 464 i64_shl
op 2147758 387 i32_shr_s
op 2114113 512 i32_ge_s
op 2035751 338 i64_or
op 1717391 576 i64_and
op 1581411 1182 i32_wrap_i64
op 1559797 835 global_get_i32
op 1367592 1787 call_indirect
op 1200519 778 i64_shr_u
op 1075667 1178 i64_extend_i32_u
op 935046 366 i64_extend_i32_s
op 911567 207 i64_load32_u
op 859202 2962 drop
op 751196 725 i64_mul
op 704231 73 i64_ge_u
op 546938 258 i64_lt_s
op 535610 314 i64_eqz
op 530781 201 i64_gt_u
op 467626 166 i64_store32
op 466331 132 i32_rem_u
op 462735 517 i32_load16_s
op 425793 427 i64_xor
op 405000 37 i64_ge_s
op 364729 68 i64_le_s
op 343476 107 i32_extend8_s
op 341297 21 i64_shr_s
op 310169 60 f64_reinterpret_i64
op 270755 320 i64_sub
op 244855 236 i64_lt_u
op 228633 283 i64_ne
op 224562 64 i64_load16_u
op 166184 38 i64_div_u
op 165667 237 i64_gt_s
op 111832 92 i64_le_u
op 111320 4 i64_store16
op 94482 233 i32_clz
op 81476 390 i32_ctz
op 78491 90 i64_load32_s
op 69859 113 i32_div_s
op 63813 139 i32_extend16_s
op 58912 100 i64_eq
op 47855 118 i32_rotl
op 46435 24 i64_rem_s
op 38390 201 i32_div_u
op 34546 25 i64_load8_s
op 30000 108 f64_convert_i64_s
op 24451 37 i64_store8
op 143 45 i32_rem_s
op 68 7 memory_grow
op 56 27 f64_convert_i32_u
op 30 112 call_host
op 27 82 i64_rotl
op 24 2 i64_extend16_s
op 16 3 i64_clz
op 11 12 i64_rem_u
op 10 53 i64_div_s
op 10 4 i64_extend8_s
op 9 8 i32_popcnt
op 7 8 memory_size
op 6 308 f64_lt
op 5 60 f64_eq
op 4 76 f64_convert_i32_s
op 3 189 f64_abs
op 3 107 i64_trunc_f64_s
op 3 56 f64_ge
op 3 35 f64_floor
op 3 16 i64_load16_s
op 1 16 i64_extend32_s
op 0 391 unreachable
op 0 101 f64_gt
op 0 82 i64_reinterpret_f64
op 0 63 f64_ne
op 0 62 f64_neg
op 0 52 i32_trunc_f64_s
op 0 15 i32_rotr
op 0 15 i64_rotr
op 0 11 f64_le
op 0 7 i32_trunc_f64_u
op 0 5 f64_copysign
op 0 5 f64_promote_f32
op 0 4 f64_convert_i64_u
op 0 3 f32_load
op 0 2 f64_ceil
op 0 1 f32_const
op 0 1 f32_convert_i32_s
op 0 1 f32_demote_f64
op 0 1 f32_mul
op 0 1 f32_neg
op 0 1 f32_reinterpret_i32
op 0 1 f32_store
op 0 1 i32_reinterpret_f32
op 0 1 i64_popcnt
op 0 1 i64_trunc_f64_u
pair 344715242 63259 local_get i32_const
pair 232364408 39620 i32_const i32_add
pair 181232375 39221 br_if local_get
pair 179577131 57315 local_get local_get
pair 149968279 38655 local_set local_get
pair 96016114 15396 i32_add local_set
pair 87744874 2640 i32_lt_u br_if
pair 83714459 1989 i32_const i32_lt_u
pair 81004739 3033 call local_get
pair 78655962 1219 local_get return
pair 76671276 1744 i32_add call
pair 69421569 36313 local_get i32_load
pair 66134426 12530 i32_add local_tee
pair 55056418 8299 local_tee local_get
pair 39927297 1554 return local_get
pair 37695504 0 return i32_add
pair 36400000 13 local_get f64_mul
pair 35645986 21866 i32_store local_get
pair 33987868 11104 i32_const i32_and
pair 33806857 10119 local_tee i32_const
pair 32555769 6298 i32_const i32_shl
pair 32310194 8123 local_get i32_load8_u
pair 27955058 8140 local_get i32_add
pair 25793901 7192 i32_add local_get
pair 25366450 13840 i32_load local_tee
pair 23000062 2731 i32_add i32_load8_u
pair 22400000 10 f64_mul local_get
pair 22345383 2198 i32_load8_u local_tee
pair 20019224 12212 i32_eqz br_if
pair 19791174 3589 i32_shl i32_add
pair 19560745 6085 local_get local_set
pair 19324174 4701 i32_store8 local_get
pair 17518244 5076 i32_load i32_const
pair 17291793 14052 br local_get
pair 17250277 96 f64_store local_get
pair 16800000 10 local_get f64_load
pair 15664492 5680 i32_ne br_if
pair 15397527 9579 local_set br
pair 15183643 9431 i32_load local_get
pair 14319549 6678 i32_load local_set
pair 14000000 8 i32_add f64_load
pair 13226612 3053 i32_const i32_shr_u
pair 13216580 3278 local_tee br_if
pair 12316379 8863 local_get i32_store
pair 12167424 11203 i32_const local_set
pair 11682608 8432 i32_const local_get
pair 11357609 2570 i32_add i32_load
pair 11200000 4 f64_load local_get
pair 10800000 27 f64_mul f64_add
pair 10714826 1266 i32_load8_u i32_store8
pair 9622104 1550 i32_shr_u i32_const
pair 9529720 4431 i32_load8_u i32_const
pair 8759256 2661 local_tee i32_store
pair 8662619 2117 i32_store16 local_get
pair 8551546 3952 i32_add i32_store
pair 8488091 5221 i32_add i32_const
pair 8479026 4587 local_get i32_sub
pair 8400032 7 f64_add f64_store
pair 8400000 3 f64_load f64_sub
pair 8400000 3 f64_mul f64_sub
pair 8400000 3 f64_sub f64_store
pair 8400000 3 f64_sub local_tee
pair 8374647 1137 local_tee i32_add
pair 7982587 1205 local_tee i32_load8_u
pair 7452941 2983 i32_eq br_if
pair 7308191 414 i32_and i32_add
pair 7289031 1134 i32_load8_u local_set
pair 7248073 720 br_table local_get
pair 7043090 2382 i32_sub local_tee
pair 6949818 2483 i32_and i32_eqz
pair 6910212 3650 local_get i32_eqz
pair 6828234 2260 i32_lt_s br_if
pair 6575727 2166 local_get i32_load16_u
pair 6491331 804 local_get i32_store8
pair 6457814 5966 local_set i32_const
pair 6168754 1811 i32_gt_s br_if
pair 6019841 4957 i64_store local_get
pair 6000466 2338 i32_and i32_const
pair 5951527 1836 i32_const i32_gt_u
pair 5942646 1221 i32_shl local_get
pair 5940212 2345 local_tee i32_load
pair 5634501 2425 local_get i64_load
pair 5600000 2 f64_load f64_add
pair 5600000 2 local_tee f64_mul
pair 5318784 2670 local_get br_if
pair 5200000 27 f64_add local_tee
pair 5121588 785 i32_load16_u local_tee
pair 5067895 3067 i32_gt_u br_if
pair 5065327 1481 i32_and local_tee
pair 5006084 765 local_tee i32_ne
pair 4795068 1225 local_get i32_ne
pair 4732568 2001 i32_and br_if
pair 4716651 930 i32_shl i32_const
pair 4554469 1009 i32_const i32_gt_s
pair 4490735 5736 br_if i32_const
pair 4481514 3060 local_get i64_const
pair 4057137 1965 i32_const i32_lt_s
pair 3996722 555 i32_add br_table
pair 3974091 1733 local_get i32_gt_u
pair 3945998 3038 i32_const i32_ne
pair 3815345 1906 i32_load i32_store
pair 3743204 511 i32_add i32_load16_u
pair 3615011 7009 local_get call
pair 3519079 224 i32_load8_u i32_add
pair 3488696 2706 i32_const i32_mul
pair 3424984 1465 i64_load i64_store
pair 3366993 353 local_get i32_lt_s
pair 3261487 1304 i32_load i32_load
pair 3201941 1277 local_get i32_lt_u
pair 3182085 763 local_get i32_xor
pair 3095869 495 i32_gt_u select
pair 3017656 874 i32_load16_u i32_const
pair 2955646 761 i32_and local_get
pair 2943328 248 local_get i32_and
pair 2901450 291 local_tee i32_eq
pair 2800064 9 f64_const f64_add
pair 2800056 22 f64_mul f64_const
pair 2800032 5 f64_add f64_const
pair 2800024 30 f64_load local_set
pair 2800000 5 f64_add local_get
pair 2800000 5 f64_const local_get
pair 2800000 1 f64_div local_tee
pair 2800000 1 f64_load local_tee
pair 2800000 1 f64_mul f64_div
pair 2800000 1 f64_sqrt f64_mul
pair 2800000 1 local_get f64_sqrt
pair 2784719 858 i32_load8_u local_get
pair 2683762 461 i32_shr_u local_get
pair 2642963 322 local_get i32_load8_s
pair 2627822 3594 local_tee i32_eqz
pair 2607581 1659 i32_ge_u br_if
pair 2565231 1210 global_set_i32 local_get
pair 2547069 661 i32_load i32_add
pair 2481357 6497 i32_const i32_store
pair 2455010 792 local_get i32_eq
pair 2427657 1510 i32_le_u br_if
pair 2412550 370 local_get i32_gt_s
pair 2400080 60 f64_const f64_mul
pair 2400024 48 i32_const f64_load
pair 2400000 24 f64_load f64_const
pair 2400000 24 local_tee f64_store
pair 2345578 390 i32_shl i32_or
pair 2345410 1126 i32_sub local_set
pair 2338885 788 i64_const i64_add
pair 2300000 23 f64_store i32_const
pair 2238148 519 i32_le_s br_if
pair 2196826 429 i32_xor local_tee
pair 2196053 28 select i32_store16
pair 2187576 215 i32_load8_s local_tee
pair 2176208 350 i64_const i64_shl
pair 2166331 453 local_get i32_shr_u
pair 2161486 1011 i32_const i32_store16
pair 2114751 297 i32_xor i32_const
pair 2114058 504 i32_ge_s br_if
pair 2112394 116 i32_add i32_add
pair 2110236 375 i32_const i32_shr_s
pair 1993762 158 local_get br_table
pair 1955041 52 i32_gt_u local_tee
pair 1930799 1716 i32_const i32_store8
pair 1903783 653 i32_shl local_tee
pair 1880762 1628 br i32_const
pair 1880051 0 return local_tee
pair 1794761 547 local_get i32_shl
pair 1769695 389 i32_or local_tee
pair 1717645 2099 i32_store br
pair 1710419 1021 local_get i32_ge_u
pair 1699601 117 i64_or local_get
pair 1696854 427 i64_const i64_and
pair 1668716 1766 i32_mul i32_add
pair 1649602 3741 i32_const i32_load
pair 1565749 190 i32_load i32_lt_u
pair 1563151 655 local_tee i32_sub
pair 1559811 849 i32_const i32_sub
pair 1559797 835 global_get_i32 i32_const
pair 1547725 824 local_tee global_set_i32
pair 1547725 812 i32_add global_set_i32
pair 1539388 448 local_get i32_store16
pair 1529691 1348 select local_set
pair 1528601 2189 i32_const i32_eq
pair 1489454 165 local_tee i32_store16
pair 1486478 127 local_get i64_load8_u
pair 1477100 93 i64_load8_u i64_const
pair 1475722 101 i64_shl i64_or
pair 1463359 864 i32_or i32_store
pair 1434249 305 i32_load16_u local_set
pair 1403081 902 i32_and local_set
pair 1390610 33 i32_shr_s local_get
pair 1386787 248 local_tee i32_load16_u
pair 1373627 5194 i32_const i32_const
pair 1366184 0 call global_get_i32
pair 1353852 502 i32_or local_get
pair 1340321 207 i64_add local_tee
pair 1319913 36 i32_load8_u i32_xor
pair 1311424 521 i64_load local_tee
pair 1303773 538 i32_load8_u i32_eqz
pair 1290329 411 i32_shr_u local_tee
pair 1289372 55 local_tee br_table
pair 1286947 858 local_get i32_or
pair 1249119 108 i32_load8_u i32_or
pair 1246517 1421 i32_load i32_eqz
pair 1246349 1708 i32_const i32_or
pair 1242591 244 i32_store8 i32_const
pair 1229893 388 i32_shr_u local_set
pair 1215123 1065 local_get i64_store
pair 1210856 326 i64_add local_set
pair 1203247 3751 i32_const call
pair 1186834 0 return local_set
pair 1173684 417 call_indirect local_get
pair 1169811 910 i32_load8_u br_if
pair 1155391 980 local_get i32_le_u
pair 1142605 528 i32_const i32_xor
pair 1110896 184 local_get i32_ge_s
pair 1109260 1593 i32_load call_indirect
pair 1095210 1101 i32_add i64_load
pair 1056159 19 i32_load8_u i32_ne
pair 1027993 361 i32_store return
pair 1023430 242 i32_gt_s select
pair 996846 7 i32_shl i32_xor
pair 995337 25 select i32_const
pair 993887 1208 i32_sub i32_const
pair 983880 588 i32_lt_u select
pair 968043 697 i32_sub local_get
pair 966071 1318 br_if br
pair 947804 2365 i32_store i32_const
pair 929361 313 i32_mul local_get
pair 905290 221 i64_load local_get
pair 892507 818 i32_load br_if
pair 861310 75 i32_xor local_set
pair 845978 82 i32_and i32_shr_u
pair 835875 217 local_tee i64_extend_i32_u
pair 810600 495 local_get i32_wrap_i64
pair 792217 0 return drop
pair 788328 311 local_get local_tee
pair 786432 6 i32_or i32_add
pair 774694 754 local_tee i64_const
pair 773305 415 i32_or local_set
pair 770154 4 return return
pair 764713 311 local_tee i64_load
pair 731272 1045 i64_load local_set
pair 727937 182 i32_xor local_get
pair 721291 22 i32_load i32_sub
pair 717284 1918 drop local_get
pair 713521 585 i64_load i64_const
pair 706454 2540 i64_const i64_store
pair 704346 20 i32_shr_s local_set
pair 700006 7 i32_const i32_le_u
pair 698668 172 i64_shl local_get
pair 691700 28 i32_add i64_load8_u
pair 689011 71 i64_and local_set
pair 681572 192 local_tee i32_shl
pair 679453 198 i64_extend_i32_u i64_const
pair 666542 204 local_get i32_le_s
pair 666222 0 return i32_eqz
pair 666221 28 i32_gt_u return
pair 665345 329 i32_wrap_i64 i32_const
pair 651655 416 local_tee local_set
pair 646578 23 i32_xor i32_and
pair 644969 327 i32_shr_u i32_or
pair 613219 41 i32_load i32_and
pair 611733 136 local_get i64_add
pair 611432 161 i32_sub i32_shr_u
pair 603042 968 select local_tee
pair 601752 301 local_tee i32_store8
pair 589635 283 i32_and i32_store
pair 581082 217 i64_add i64_store
pair 571177 233 return i32_const
pair 570040 119 i32_load16_u i32_store16
pair 561585 71 i64_ge_u br_if
pair 560707 861 select local_get
pair 551480 831 i32_sub i32_store
pair 540023 3 i32_load i32_le_s
pair 536546 578 i64_const i64_mul
pair 536526 387 local_get i64_shr_u
pair 536091 418 i64_mul local_get
pair 536090 408 i64_shr_u i32_wrap_i64
pair 525570 5 i32_and i32_ne
pair 524736 6 local_tee i32_ge_s
pair 519742 24 i32_load16_u i32_and
pair 516704 235 i32_store8 br
pair 516149 211 local_get i64_extend_i32_s
pair 511389 11 i32_sub i32_le_s
pair 503990 111 i64_gt_u br_if
pair 503224 134 local_tee i32_ge_u
pair 497980 87 br_if return
pair 497432 3 i32_and i32_xor
pair 494286 71 select return
pair 494075 138 i32_and i32_store8
pair 493926 462 i32_load i32_load8_u
pair 484284 680 local_tee i32_gt_s
pair 474538 18 i32_xor i32_store
pair 467626 138 i64_store32 local_get
pair 465436 7 local_tee i64_load32_u
pair 465436 6 i64_load32_u i64_ge_u
pair 464301 234 i64_const i64_shr_u
pair 453792 153 i32_mul local_set
pair 427441 82 local_tee i64_store
pair 424280 114 i32_shr_u i32_add
pair 422107 764 i32_load call
pair 419248 159 i64_const i64_gt_u
pair 412425 157 i32_const i32_le_s
pair 410147 228 i32_lt_s select
pair 409491 52 i64_shr_u i64_const
pair 405716 26 i32_const i32_rem_u
pair 405647 178 i32_and select
pair 398936 33 i64_ge_s br_if
pair 387621 70 i32_and i32_eq
pair 384633 229 i64_store i32_const
pair 383980 135 local_tee i32_and
pair 377119 1044 local_get select
pair 375077 112 i32_shr_u i32_sub
pair 374710 10 i32_load8_u i32_sub
pair 374136 31 i64_load8_u local_set
pair 369433 378 local_get i32_load16_s
pair 361875 371 i32_or i32_store16
pair 360307 249 global_set_i32 return
pair 358665 60 i64_le_s br_if
pair 354133 19 local_get i64_ge_s
pair 353379 37 i32_add i32_store16
pair 350174 43 local_get f64_store
pair 348835 7 i32_gt_s local_set
pair 348112 1 local_tee i64_store32
pair 347080 819 i32_const return
pair 346726 80 i32_mul local_tee
pair 337721 796 call i32_const
pair 336272 151 i64_and i64_const
pair 336139 0 return br_if
pair 335835 27 i64_or i64_or
pair 335333 9 i32_lt_s local_set
pair 333810 73 local_tee i32_le_u
pair 331448 768 i64_const local_set
pair 326644 254 i32_load i32_ne
pair 326333 19 select i32_store8
pair 326141 3 i32_rem_u select
pair 323160 179 i32_load i32_eq
pair 320818 72 i32_and return
pair 320634 31 local_get i64_le_s
pair 310169 18 f64_reinterpret_i64 local_set
pair 308381 171 i32_wrap_i64 local_tee
pair 307792 11 i32_load16_s local_tee
pair 291837 227 i32_wrap_i64 local_set
pair 287779 136 i32_load8_s i32_const
pair 287390 11 i32_load i32_shl
pair 286955 242 i64_store br
pair 283982 6 i64_add f64_reinterpret_i64
pair 276697 470 i32_or i32_store8
pair 275972 36 i32_load8_u i32_shl
pair 275289 13 i32_and i32_lt_u
pair 274850 56 i32_load8_u select
pair 271291 26 i32_add i32_and
pair 269069 66 local_tee i64_eqz
pair 269067 11 i64_eqz i32_eqz
pair 268110 286 i64_add local_get
pair 266484 112 i32_shr_u i32_store8
pair 264316 128 local_get i64_load32_u
pair 263323 16 i32_and i32_sub
pair 262888 2 i32_add i32_or
pair 262087 323 i32_and i32_or
pair 261901 209 i64_lt_s br_if
pair 258848 3 i64_lt_s local_set
pair 258324 192 local_get call_indirect
pair 257001 9 i64_load i64_add
pair 255808 79 i64_xor local_set
pair 255728 47 i64_and i64_xor
pair 255089 76 i32_sub i32_shl
pair 248285 52 i32_load16_u i32_add
pair 244788 193 i64_lt_u br_if
pair 244731 263 local_set i64_const
pair 238705 18 local_get i64_ge_u
pair 238206 12 i32_lt_u local_set
pair 231656 73 i32_extend8_s i32_const
pair 230091 86 i64_and local_get
pair 228632 262 i64_ne br_if
pair 222971 14 i64_load32_u local_set
pair 220082 42 i32_load8_u i32_gt_u
pair 212409 217 i64_eqz br_if
pair 212325 31 i64_extend_i32_s i64_store
pair 212129 50 local_tee i32_xor
pair 210406 2 i32_xor i32_extend8_s
pair 209593 207 i32_wrap_i64 i32_add
pair 208636 10 i64_load8_u i64_add
pair 208636 8 local_tee i64_load8_u
pair 208636 1 i64_load8_u i64_shr_s
pair 208636 1 i64_shr_s local_set
pair 202012 231 local_tee call
pair 198876 39 local_get i64_load16_u
pair 198115 18 i32_load16_u local_get
pair 197812 10 i32_or i64_extend_i32_s
pair 196503 982 i32_add i64_const
pair 193613 0 call_indirect global_get_i32
pair 191060 3 i32_load8_s return
pair 187096 206 select i32_store
pair 186778 7 i64_extend_i32_s i64_add
pair 185408 137 i32_const i32_ge_u
pair 185118 5 i32_add i32_shl
pair 184212 39 i32_const i32_ge_s
pair 181790 17 i32_add i64_load32_u
pair 181275 185 i64_const i64_lt_s
pair 172417 56 i32_load8_s local_set
pair 171398 705 i32_or i32_const
pair 169887 174 global_set_i32 i32_const
steps 17811 i32_eqz:sT br_if:r
steps 14174 i32_lt_u:siT br_if:r
steps 14019 i32_load:s i32_load:s
steps 12593 i32_add:siT i32_load16_u:rT i32_shl:riT i32_add:rs i32_load:r
steps 12295 @move:s call:s
steps 11877 i32_add:si i32_add:si
steps 11434 i32_eqz:rT br_if:r
steps 11214 i32_add:siT i32_load8_u:r
steps 11156 i32_and:siT i32_eqz:rT br_if:r
steps 9745 @move:s @move:s call:s
steps 9322 @move:i br:
steps 8481 i32_add:si i32_add:si br_if:r
steps 8190 i32_eq:rsT br_if:r
steps 7901 @move:i i32_eqz:sT br_if:r
steps 7846 i32_ne:rsT br_if:r
steps 7769 i32_add:riT i32_store:sr
steps 7613 i32_add:siT global_set_i32:r return:l
steps 7608 f64_load:iT f64_mul:riT f64_add:rs f64_store:ir
steps 6995 i32_add:si br:
steps 6896 i32_add:si call:s
steps 6709 i32_load:s i32_eqz:rT br_if:r
steps 6673 i32_lt_s:siT br_if:r
steps 6656 i32_lt_u:riT br_if:r
steps 6624 i32_shl:riT i32_add:rs
steps 6575 i32_add:si i32_load:s
steps 6551 global_get_i32:T i32_sub:ri global_set_i32:r
steps 6245 i32_shl:siT i32_add:rs
steps 6217 i32_load8_u:sT i32_and:riT i32_eqz:rT br_if:r
steps 6140 i32_lt_u:siT br_if:r i32_add:si call:s
steps 6100 i32_load:sT i32_store:sr
steps 6057 i32_ne:riT br_if:r
steps 5984 @move:s @move:s @move:s call:s
steps 5918 i32_load:s i32_load:r
steps 5731 i32_load8_u:sT i32_eqz:rT br_if:r
steps 5645 i32_gt_u:riT br_if:r
steps 5631 i32_gt_s:siT br_if:r
steps 5513 i32_and:riT i32_eqz:rT br_if:r
steps 5393 i32_gt_u:siT br_if:r
steps 5369 i32_ne:siT br_if:r
steps 5349 @move:s @move:i call:s
steps 5220 i32_add:siT i32_load8_u:rT i32_add:rs i32_add:rs
steps 5150 i32_add:siT i32_load:r
steps 5070 i32_load:sT i32_add:rs
steps 4838 @move:s br:
steps 4832 i32_add:si i32_add:si i32_add:si
steps 4759 i32_add:ss i32_add:ri
steps 4739 i32_gt_s:riT br_if:r
steps 4638 i32_load:s br_if:r
steps 4632 i32_eq:siT br_if:r
steps 4541 i32_lt_u:srT br_if:r
steps 4501 i32_and:siT br_if:r
steps 4405 i32_load:sT i32_eqz:rT br_if:r
steps 4382 i32_add:riT i32_load8_u:r
steps 4333 @move:i @move:i
steps 4270 @move:r i32_eqz:sT br_if:r
steps 4265 i32_load:sT i32_load:r
steps 4149 i32_eq:ssT br_if:r
steps 4145 i32_load8_u:s i32_load8_u:s i32_ne:rsT br_if:r i32_add:si
steps 4135 i32_store:sr i32_add:si
steps 4118 i32_store:sr i32_load:s
steps 4024 i32_lt_s:riT br_if:r
steps 4017 i32_load8_u:sT i32_and:riT br_if:r
steps 3803 i32_add:ss i32_add:ss
steps 3728 i32_add:siT i32_load8_u:r i32_add:siT i32_load8_u:r i32_eq:rsT br_if:r
steps 3718 i32_load8_u:sT i32_ne:riT br_if:r
steps 3650 i32_load:sT br_if:r
steps 3648 i32_load:sT i32_add:riT i32_store:sr
steps 3604 i32_add:ss i32_store:sr i32_sub:isT i32_shl:sr
steps 3586 i32_shr_u:siT i32_and:ri
steps 3540 @move:s @move:s
steps 3528 i32_or:rs i32_store:sr i32_add:siT i32_load16_u:r i32_add:rsT i32_load8_u:r
steps 3432 i32_load:sT i32_add:rs i32_load:sT i32_add:rs
steps 3394 global_get_i32:T i32_sub:ri global_set_i32:r i32_load:s
steps 3372 i32_store:ss i32_store:ss
steps 3370 i32_and:riT br_if:r
steps 3348 f64_mul:ssT f64_mul:rs f64_load:sT f64_add:rsT f64_store:sr i32_add:si
steps 3348 f64_sub:srT f64_store:sr f64_load:s f64_mul:ssT f64_mul:rs
steps 3342 @move:r br_if:s
steps 3323 i32_load8_u:sT br_if:r
steps 3282 i32_shr_u:siT i32_and:riT i32_add:rs i32_shr_u:siT i32_and:riT i32_add:rs
steps 3219 i32_load:sT i32_mul:riT i32_add:rs
steps 3208 i32_gt_u:srT br_if:r
steps 3199 i32_eqz:sT br_if:r i32_load:s
steps 3195 @move:s @move:s @move:s
steps 3194 i32_load8_u:rT i32_store8:sr
steps 3145 @move:s @move:s @move:s @move:s
steps 3096 i32_shr_u:siT i32_and:riT i32_add:rs
steps 3079 i32_lt_u:rsT br_if:r
steps 3073 i32_load8_u:sT i32_and:ri
steps 3070 i32_shl:siT i32_add:rs i32_load:r
steps 3034 i32_ge_u:ssT br_if:r
steps 2965 i64_load:sT i64_store:sr
steps 2958 i32_load8_u:sT i32_store8:sr
steps 2887 @move:s @move:s i32_add:si br:
steps 2862 @move:s br_if:s
steps 2861 i32_load:s i32_load:s i32_load:s
steps 2805 i32_ne:ssT br_if:r
steps 2770 i32_mul:siT i32_add:rs
steps 2719 i32_load8_u:rT i32_and:riT i32_eqz:rT br_if:r
steps 2667 i32_load8_u:s i32_load8_u:s
steps 2665 i32_shl:siT i32_add:rsT i32_load:r
steps 2610 i32_store:ss i32_store:ss i32_store:ss
steps 2593 i32_le_u:srT br_if:r
steps 2588 i32_gt_u:rsT br_if:r
steps 2586 @move:i i32_load:s
steps 2572 @move:s @move:i
steps 2560 i32_load:sT i32_add:ri i32_store:sr i32_load:sT i32_shl:ri
steps 2560 i32_load:sT i32_add:rs i32_shr_u:siT i32_store8:sr
steps 2546 i32_load:s @move:s
steps 2545 i32_add:si @move:i
steps 2544 @move:r br:
steps 2532 i32_store:ss i32_add:si
steps 2526 i32_store:sr i32_load:s i32_add:ri i32_store:sr i32_gt_s:siT br_if:r
steps 2476 i32_store8:sr i32_add:si
steps 2475 @move:i @move:s
steps 2461 i32_add:siT global_set_i32:r return:s
steps 2458 i32_store8:ss i32_add:si
steps 2443 i32_load:s i32_add:ri
steps 2437 i32_lt_u:ssT br_if:r
steps 2405 i32_gt_s:srT br_if:r
steps 2396 i32_add:ssT i32_store8:rs i32_add:si i32_gt_u:si br_if:r
steps 2396 i32_load8_u:s i32_add:si @move:s i32_and:siT br_if:r
steps 2394 i32_shl:siT i32_add:rsT i32_load:r i32_lt_s:siT br_if:r i32_load:s
steps 2380 i32_store:sr i32_store:ss
steps 2364 i32_shl:ri i32_shr_u:siT i32_or:rsT i32_store:sr i32_add:si i32_add:si
steps 2352 i32_shl:riT i32_xor:rs
steps 2324 i32_load:s i32_shl:siT i32_add:rs
steps 2318 br_if:r i32_add:si
steps 2300 i32_and:siT i32_add:rs
steps 2298 i32_load:s i32_add:si
steps 2293 i32_add:si i32_add:siT i64_load:rT i64_store:sr
steps 2288 i32_add:rsT i32_add:rsT i32_add:rsT i32_add:rsT i32_add:rs
steps 2252 i32_add:ssT i32_load8_u:r
steps 2246 i32_add:siT i32_load16_u:r
steps 2226 @move:s @move:i @move:s call:s
steps 2220 i32_load:s br:
steps 2197 i32_add:si @move:s call:s
steps 2150 i32_load:i @move:s call_indirect:ss
steps 2124 i32_add:siT i32_store:rs
steps 2120 i32_le_u:rsT br_if:r
steps 2093 br_if:r @move:s br:
steps 2076 i32_load:rT i32_add:riT i32_store:sr
steps 2076 i32_store:ss i32_load:s
steps 2061 i32_add:ss i32_add:si
steps 2050 @move:s @move:i @move:i call:s
steps 2043 i32_add:si i32_load:r
steps 2036 i32_add:ss i32_load:s
steps 2016 i32_load16_u:s i32_sub:rs i32_gt_u:rsT select:isr
steps 2016 i32_store16:sr i32_add:si @move:r i32_load16_u:s
steps 2000 i32_shl:siT i32_xor:rs i32_shr_u:riT i32_xor:rs i32_shl:riT i32_xor:rs
steps 1966 i32_shl:riT i32_add:rsT i32_load:r
steps 1959 @move:s @move:s br:
steps 1957 i32_load:s i32_add:rsT i32_load8_u:r i32_ne:rsT br_if:r
steps 1951 i32_store:sr i32_add:si i32_add:si
steps 1950 i32_gt_s:ssT br_if:r
steps 1947 i32_shl:riT i32_add:rs i32_load:r
steps 1944 i32_load8_u:s i32_add:ri
steps 1924 i32_shl:siT i32_add:rsT i32_add:ri
steps 1895 i32_store:sr br:
steps 1888 i32_add:si @move:s
steps 1879 i32_and:rsT i32_add:rs
steps 1859 i32_and:si br_if:r
steps 1838 i32_add:siT i32_add:rs
steps 1831 i32_load:sT i32_add:ri
steps 1827 i32_shr_u:siT i32_and:riT i32_add:rs i32_load8_u:rT i32_ne:riT br_if:r
steps 1826 i32_load:rT i32_add:riT i32_store:sr i32_shr_u:siT i32_and:riT i32_add:rs
steps 1823 br_if:r i32_load:s
steps 1786 i32_lt_s:rsT br_if:r
steps 1785 i32_add:si br_if:r
steps 1784 i32_store:ss i32_store:si
steps 1775 i32_gt_u:ssT return:r
steps 1766 i32_load:s i32_add:riT i32_store:sr i32_load:sT i32_add:rs
steps 1759 i32_add:siT i32_store:sr
steps 1742 i32_add:si i32_load8_u:r i32_add:siT i32_load8_u:rT i32_ne:rsT br_if:r
steps 1735 i32_add:si i32_add:ss
steps 1727 i32_gt_s:rsT br_if:r
steps 1721 i32_ge_s:ssT br_if:r
steps 1718 i32_lt_s:srT br_if:r
steps 1683 i32_load:s i32_store:sr
steps 1674 f64_add:rsT f64_store:sr i32_add:si
steps 1674 f64_load:s i32_add:siT f64_load:rT f64_sub:sr
steps 1674 f64_sqrt:rT f64_mul:rs f64_div:is f64_mul:rs
steps 1674 f64_sub:srT f64_store:sr i32_add:si f64_load:r f64_mul:ssT f64_mul:rs
steps 1674 i32_add:siT f64_load:r f64_mul:rs f64_mul:ss
steps 1674 i32_add:siT f64_load:rT f64_sub:sr f64_mul:rsT f64_add:rs
steps 1674 i32_add:siT f64_load:rT f64_sub:sr f64_mul:rsT f64_add:rsT f64_add:ri
steps 1671 i32_add:si @move:s @move:s call:s
steps 1663 i32_add:si @move:s br:
steps 1662 i32_load16_u:s i32_and:riT i32_eqz:rT br_if:r
steps 1655 i32_store8:sr i32_add:si i32_add:siT i32_load8_u:r
steps 1646 i32_load8_u:s br_if:r
steps 1646 i32_shl:siT i32_add:rsT i32_store:rs
steps 1631 i64_load:sT i64_store:sr i32_add:si i32_add:si
steps 1620 i32_load8_s:s i32_and:ri
steps 1617 @move:i call:s
steps 1613 @move:s @move:s call_indirect:ss
steps 1609 i32_mul:riT i32_add:rs
steps 1595 i32_eqz:sT br_if:r i32_add:si
steps 1587 i32_store:si br:
steps 1581 i32_load:s @move:i
steps 1574 i32_load:rT i32_add:riT br_table:r
steps 1574 i32_load:s i32_and:riT i32_shl:riT i32_add:ri
steps 1573 i32_load:sT i32_add:ri i32_store:sr i32_load:s
steps 1559 i32_and:siT i32_add:ri
steps 1558 i32_add:riT i32_load:r
steps 1558 i32_load:s i32_load8_u:r
steps 1557 i64_load:rT i64_store:sr
steps 1552 i32_load8_u:sT i32_eq:riT br_if:r
steps 1551 i32_add:si i32_load8_u:r
steps 1544 i32_load:sT i32_lt_u:srT br_if:r
steps 1530 i32_load:s i32_load:sT i32_add:rs
steps 1503 i32_load8_u:sT i32_and:riT i32_store8:sr
steps 1497 i32_add:si i32_add:rs
steps 1496 i32_gt_u:ssT br_if:r
steps 1493 @move:s i32_add:si br:
steps 1474 i32_shl:riT i32_add:rs i32_load16_u:r
steps 1472 i32_load:s i32_load:sT i32_shl:riT i32_add:rsT i32_load:r
steps 1466 i32_load:sT i32_add:rsT i32_store:sr
steps 1459 i32_and:siT i32_eqz:rT br_if:r i32_load:s
steps 1456 i32_lt_s:siT br_if:r i32_load:s i32_shl:siT i32_add:rs
steps 1453 i32_load:r @move:s i32_add:si i32_store:sr i32_shl:siT i32_add:rs
steps 1451 i32_le_s:rsT br_if:r
steps 1449 i32_add:riT br_table:r
steps 1431 i32_load:s i32_load16_u:r
steps 1430 i32_load:sT i32_add:ri i32_store:sr
steps 1422 i32_load8_s:s i32_lt_s:riT br_if:r
steps 1415 i32_add:si @move:s @move:s @move:s @move:s call:s
steps 1415 i32_load:s i32_eqz:rT br_if:r i32_load:s
steps 1414 i32_ge_u:srT br_if:r
steps 1408 i32_le_s:srT br_if:r
steps 1408 i32_load8_u:s i32_add:si
steps 1399 i32_add:riT i32_store16:sr
steps 1395 i32_store8:sr i32_add:si i32_add:siT i32_load8_u:rT i32_store8:sr i32_add:si
steps 1393 i32_load:s i32_load:s i32_load:s i32_load:s i32_load:s i32_load:s
steps 1390 i32_shl:riT i32_add:rs i32_load:rT i32_add:riT i32_store:sr
steps 1387 i64_load8_u:sT i64_shl:riT i64_or:rs i64_load8_u:sT i64_shl:riT i64_or:rs
steps 1377 i32_load:sT i32_sub:rs
steps 1363 @move:r i32_store:ss
steps 1362 i32_add:si i32_add:si br:
steps 1362 i32_sub:ssT i32_add:rs
steps 1357 i32_add:si i32_store:sr
steps 1355 i32_load:s i32_lt_s:riT br_if:r
steps 1353 i32_shr_u:riT i32_xor:rs
steps 1351 i32_add:ssT i32_add:ri
steps 1350 i32_add:riT i32_shr_u:ri @move:s i32_and:si i32_shl:sr
steps 1342 i32_or:siT i32_store:sr
steps 1341 i32_add:si i32_lt_u:rsT br_if:r
steps 1330 i32_le_u:ssT br_if:r
steps 1325 i32_eq:riT br_if:r
steps 1322 i32_add:siT i32_and:ri
steps 1322 i32_load:s i32_mul:riT i32_add:rs
steps 1317 i32_load:iT i32_ne:rsT br_if:r
steps 1314 i32_load8_u:s i32_eqz:rT br_if:r
steps 1311 i32_load:sT i32_add:riT i32_store:sr return:s
steps 1310 i32_load8_u:sT i32_xor:rsT i32_mul:ri
steps 1309 i32_store:sr i32_store:ss i32_add:si i32_add:si i32_lt_s:ssT br_if:r
steps 1307 i32_add:siT i32_add:ri
steps 1304 @move:s call_indirect:ss
steps 1289 i32_wrap_i64:sT i32_shl:riT i32_add:rs br:
steps 1284 i32_ge_u:rsT br_if:r
steps 1275 i32_shl:siT i32_add:ri
steps 1274 i64_load:s i64_load:s
steps 1266 i64_gt_u:siT br_if:r
steps 1262 i32_add:si i32_ne:rsT br_if:r
steps 1242 i64_store:sr br:
steps 1237 @move:s @move:s @move:i call:s
steps 1234 i32_store:si i32_store:ss
steps 1219 @move:s @move:s @move:s @move:s call:s
steps 1200 i32_add:ss i32_add:riT i32_load8_u:r
steps 1198 i32_load:sT i32_load8_u:r
steps 1194 i32_load:s @move:s call:s
steps 1181 @move:s @move:s @move:s @move:s @move:s call:s
steps 1177 i64_ge_s:ssT br_if:r
steps 1175 i32_store:si i32_store:si
steps 1174 i32_load8_u:sT i32_store8:sr i32_add:si
steps 1170 i32_ge_s:rsT br_if:r
steps 1167 i32_and:ri i32_add:rs
steps 1164 i32_store:sr i32_shr_u:siT i32_sub:sr i32_store:sr i32_load:s
steps 1159 i32_add:riT i32_store:sr br:
steps 1158 i32_lt_s:ssT br_if:r
steps 1157 i32_shr_u:siT i32_add:rs
steps 1154 i32_shr_u:siT i32_and:riT i32_add:rs i32_store8:rs f64_store:ss i32_add:si
steps 1145 i32_store:ss i32_load:sT i32_store:sr
steps 1144 i32_add:rsT i32_add:rs
steps 1144 i32_load:s i32_add:riT i32_store:sr i32_load:sT i32_add:rsT i32_store8:rs
steps 1143 i32_load8_u:s i32_ne:riT br_if:r
steps 1140 i32_add:rsT i32_load8_u:r
steps 1140 i32_shl:riT i32_add:ri
steps 1139 i32_load8_u:rT i32_shl:ri i32_load8_u:sT i32_or:rs i32_load16_u:s
steps 1138 i32_shl:siT i32_add:rsT i32_load:r i32_lt_s:siT br_if:r
steps 1129 i32_add:siT br_table:r
steps 1128 i32_add:rsT i32_add:ri
steps 1126 i64_load:sT i64_store:sr i32_add:si i32_add:siT i64_load:rT i64_store:sr
steps 1122 i32_add:ss i32_add:ri i32_add:ss i32_add:riT i32_load8_u:r
steps 1122 i32_ge_u:ssT br_if:r i32_add:si
steps 1120 i32_add:si i32_add:si i32_ne:rsT br_if:r
steps 1110 i32_store:ss @move:i
steps 1110 i32_store:ss br:
steps 1109 i32_store8:sr i32_add:si i32_add:siT i32_load8_u:rT i32_store8:sr
steps 1108 i32_load8_u:sT i32_store8:sr i32_add:si br_if:r
steps 1108 i32_store:sr i32_add:si i32_add:siT i32_load:r
steps 1096 i32_store:sr i32_add:ss
steps 1091 i32_eqz:sT br_if:r i32_load8_u:sT i32_store8:sr i32_add:si
steps 1091 i32_shl:ri i32_add:rs
steps 1089 i32_shl:siT i32_or:rsT i32_add:rs i32_load:rT i32_add:riT i32_store:sr
steps 1083 @move:i i32_store:si
steps 1076 i32_add:si i32_add:si i32_and:riT i32_eqz:rT br_if:r
steps 1075 i32_add:ri i32_store:sr br_if:s
steps 1075 i32_add:ri i32_store:sr i32_load:sT i32_add:ri i32_store:sr i32_load:s
steps 1072 i32_load8_u:sT i32_shl:ri
steps 1071 i32_eq:rsT br_if:r i32_gt_u:ssT return:r
steps 1069 i32_load:sT i32_eq:rsT br_if:r
steps 1065 @move:i i32_load:sT i32_eqz:rT br_if:r
steps 1065 i64_load:s i32_add:si i32_add:siT i64_load:rT i64_store:sr i64_store:ss
steps 1058 i32_store:ss return:s
steps 1057 i32_load8_u:rT br_if:r
steps 1054 i32_store:rs i32_sub:ss i32_sub:ss i32_ge_s:rsT br_if:r
steps 1051 i32_load8_u:sT i32_and:ri i32_add:riT br_table:r
steps 1049 i32_load:sT i32_load:r i32_load:s
steps 1049 i32_sub:ssT i32_store:sr
steps 1042 i32_and:siT i32_ne:rsT br_if:r
steps 1040 i32_store8:rs i32_lt_u:siT br_if:r
steps 1039 i32_load:sT i32_le_u:rsT br_if:r i32_load:s
steps 1039 i32_shl:riT i32_add:rsT i32_add:ri
steps 1035 i32_or:rsT i64_extend_i32_s:r
steps 1027 i32_or:rsT i32_store:sr i32_load:sT i32_add:riT i32_store:sr
steps 1027 i32_shl:riT i32_add:rs i32_load:rT i32_shl:riT i32_add:rs i32_load:r
steps 1025 i32_add:si i32_load:sT i32_add:ri i32_shr_s:ri
steps 1025 i32_and:rsT i32_add:rs i32_add:rsT i32_load8_u:r i32_add:rsT i32_load8_u:r
steps 1025 i32_load8_u:sT i32_add:ri
steps 1023 @move:i i32_gt_s:siT br_if:r i32_shl:si
steps 1023 @move:r i32_load8_u:sT i32_and:riT i32_eqz:rT br_if:r
steps 1022 br_if:r @move:i
steps 1022 i32_load8_u:sT i32_add:rs
steps 1022 i32_load8_u:sT i32_or:riT i32_store8:sr
steps 1018 i32_load8_u:s i32_store8:ss i32_add:si @move:s i32_ne:ssT br_if:r
steps 1016 i32_load8_u:sT i32_shl:riT i32_or:rs
steps 1015 @move:r i32_store:ss br_if:s
steps 1010 i32_sub:rs i32_gt_u:rsT select:isrT i32_store16:sr
steps 1008 i32_sub:rs i32_gt_u:rsT select:isrT i32_store16:sr i32_add:si @move:r
steps 1006 i32_load:s i32_load:sT i32_mul:riT i32_add:rs
steps 1004 i32_add:siT i32_store:sr i32_load:s i32_mul:siT i32_add:rs i32_store:ri
steps 1004 i32_load:s i32_load:s i32_gt_s:srT br_if:r
steps 1004 i64_load:sT i64_store:sr i32_load8_u:sT i32_store8:sr
steps 995 i32_load:s i32_add:rs
steps 992 br_if:r i32_add:si i32_shl:siT i32_add:rs
steps 991 i32_gt_u:riT br_if:r i32_add:ss
steps 989 i64_add:si i32_load8_u:s br_table:r
steps 988 i32_store:si i32_load:s
steps 985 i64_load:sT i64_add:riT i64_store:sr
steps 979 i32_load8_u:s i32_and:riT i32_eqz:rT br_if:r
steps 972 i32_store:rs i32_or:siT i32_store:sr
steps 969 i32_load:s i32_load16_u:s
steps 964 i32_store8:si i32_load:s
steps 963 i32_sub:isT i32_le_s:srT br_if:r
steps 960 i32_store16:sr i32_gt_s:siT br_if:r
steps 958 i32_gt_u:rsT br_if:r i32_load:sT i32_store:sr i32_store:ss br:
steps 958 i32_store:ss i32_store:ss br:
steps 949 i32_store:ss br_if:s
steps 948 i32_shr_u:siT i32_and:riT i32_add:rsT i32_load:r
steps 942 i32_load:s i32_lt_s:siT br_if:r i32_load:s i32_shl:siT i32_add:rs
steps 941 i32_add:rsT i32_load:r
steps 934 i32_add:ssT i32_add:riT i32_load:r i32_add:rs
steps 930 i64_store:sr i32_load:s
steps 929 i32_store:sr i32_gt_s:siT br_if:r
steps 926 i32_shl:siT i32_add:rsT i32_store:sr
steps 924 i32_and:riT i32_shr_u:sr
steps 923 i64_eqz:rT br_if:r
steps 919 i32_load8_u:sT i32_shl:ri i32_load8_u:sT i32_or:rsT i32_and:rsT i32_add:rs
steps 918 i32_add:siT i64_store:ri i32_add:siT i64_store:ri
steps 916 i32_shr_u:siT i32_add:ri i32_shr_u:siT i32_and:riT i32_add:rs
steps 913 i32_load:r br_if:r
steps 910 i32_add:siT i64_store:ri
steps 910 i32_load:s @move:s @move:s call:s
steps 909 i32_and:ssT i32_shl:riT i32_add:rs
steps 907 i32_load:s i32_sub:isT i32_shr_u:sr
steps 907 i32_sub:isT i32_shr_u:sr i32_shl:siT i32_add:riT i32_load:rT i32_and:rs
steps 904 i32_lt_u:srT select:ssr
steps 903 i64_load:rT i64_store:sr i32_load8_u:sT i32_store8:sr
steps 902 i32_lt_s:srT select:ssr
steps 902 i32_shl:siT i32_add:rs i32_gt_s:ssT select:ssrT i32_add:ri @move:s
steps 896 i32_add:si i32_add:si i32_add:si br_if:r
steps 896 i32_shl:siT i32_add:rs br:
steps 893 i32_and:rsT i32_shl:rsT i32_or:rs
steps 880 i32_load:sT i32_and:ri
steps 879 i32_store16:sr i32_add:ssT i32_add:ri br:
steps 878 i32_load:sT i32_shr_u:riT i32_and:riT i32_add:rsT i32_add:ri i32_load:s
steps 877 i32_add:ssT i32_store8:rs
steps 875 i32_add:si i32_add:si @move:i
steps 873 i32_load8_u:s i32_eq:riT br_if:r
steps 870 i32_xor:rsT i32_shl:riT i32_add:riT i32_load:r i32_shl:siT i32_xor:rs
steps 868 i32_load:s i32_load:sT i32_shl:riT i32_add:rsT i32_load:r i32_load:r
steps 868 i32_sub:isT i32_shr_u:sr
steps 867 i32_load8_u:s i32_add:rs
steps 865 i32_store:sr i32_add:si i32_load:r
steps 863 i64_store:si i64_store:si
steps 860 i64_ne:rsT br_if:r
steps 859 i32_shr_u:ssT i32_shl:riT i32_add:rs i32_shl:siT i32_add:rsT i32_load16_u:r
steps 858 i32_load:sT i32_add:rsT i32_shr_u:ri i32_shl:riT i32_add:riT i32_load:r
steps 856 i32_load:sT i32_ne:rsT br_if:r
steps 854 i32_add:siT i32_load8_u:rT i32_store8:sr i32_add:si i32_add:siT i32_load8_u:r
steps 854 i32_add:siT i32_store8:ri
steps 854 i32_ge_s:ssT br_if:r i32_add:si
steps 842 @move:i @move:i @move:i call:s
steps 842 i32_load8_u:s i32_shl:isT i32_xor:riT i32_and:rsT i32_mul:riT i32_add:rs
steps 841 i32_add:si i32_add:si i32_add:si @move:s
steps 841 i64_add:rsT f64_reinterpret_i64:r
steps 837 @move:s i32_add:siT f64_load:r i32_add:siT f64_load:r
steps 837 i32_add:siT f64_load:r i32_add:siT f64_load:r
steps 837 i32_lt_u:riT br_if:r i32_add:si i32_add:si i32_le_u:siT br_if:r
steps 836 i32_load:sT i32_mul:riT i32_add:rsT i32_add:ri
steps 832 i32_and:siT select:ssr
steps 830 i32_load8_u:s i32_load8_u:sT i32_ne:rsT br_if:r
steps 828 i32_and:ssT i32_shl:riT i32_add:rs i32_load8_u:r i32_sub:sr i32_shr_u:ss
steps 821 i64_load:sT i64_store:sr i32_load8_u:sT i32_store8:sr br:
steps 819 i32_add:si i32_add:si i32_add:si i32_gt_u:riT br_if:r
steps 819 i32_load:s i32_load8_u:rT i32_and:riT i32_eqz:rT br_if:r
steps 817 i32_add:ss i32_load8_u:r i32_add:ss i32_load8_u:r
steps 815 i32_load8_s:sT i32_gt_s:riT br_if:r
steps 814 i32_shl:siT i32_add:rsT i32_store:rs i32_load:s
steps 813 i32_store:si i32_lt_s:siT br_if:r i32_load:s br:
steps 810 i32_and:siT i32_lt_u:srT br_if:r
steps 809 @move:i i32_lt_u:siT br_if:r
steps 807 i32_and:rs i32_shl:riT i32_add:rs i32_load16_u:r
steps 806 i32_load16_u:sT i32_eqz:rT br_if:r
steps 800 i32_load8_u:sT i32_add:rs i32_add:rs i32_load8_u:sT i32_add:rs i32_add:rs
steps 797 i64_lt_s:riT br_if:r
steps 796 i32_shl:siT i32_add:rsT i32_load16_u:r i32_shl:siT i32_add:rsT i32_load16_u:r
steps 788 i32_store8:sr i32_load:s i32_add:riT i32_store:sr i32_load:sT i32_add:rs
steps 785 i32_store16:si i64_store:ss
steps 782 @move:i @move:i @move:i @move:i
steps 781 i32_load:sT i32_add:rsT i32_store8:ri
steps 780 i32_load:rT i32_ne:rsT br_if:r
steps 779 @move:i i32_add:si
steps 778 i32_store:is i32_store:is
steps 774 i32_or:rs i32_store:sr br_if:s
steps 772 i32_load:s i32_load:sT i32_sub:sr
steps 770 i32_shl:ri i32_add:rs i32_load16_u:r i32_load16_u:s
steps 770 i32_shr_u:riT i32_add:ri i32_lt_u:siT select:ssrT i32_add:riT i32_load8_u:r
steps 768 i32_store:sr i32_load:sT i32_add:ri i32_store:sr i32_load:sT i32_shl:ri
steps 767 i32_load16_u:sT i32_and:ri
steps 764 i32_gt_u:rsT select:ssr
steps 764 i32_shr_u:si i32_shl:riT i32_add:ri
steps 763 i32_load:s i32_load:rT i32_add:ri
steps 762 i32_shl:ssT i32_or:rs
steps 761 i32_load8_u:sT i32_xor:rsT i32_mul:ri i32_load8_u:sT i32_xor:rsT i32_mul:ri
steps 760 i32_load8_u:s i32_load8_s:s i32_store16:si i32_shl:si
steps 757 @move:i br_if:s
steps 757 i64_add:si i32_load:s i64_load32_u:rT i64_ge_u:srT br_if:r i32_load:s
steps 756 i32_load:s i32_load8_u:r i32_add:si i32_store:sr i32_store:ss i32_add:si
steps 754 i32_le_s:ssT br_if:r
steps 753 @move:r i32_load:s i32_add:riT i32_store:sr
steps 753 i32_add:si i32_add:si i32_load:s i32_load:s i32_load:s
steps 752 i32_load8_u:rT i32_eqz:rT br_if:r
steps 752 i32_store16:sr i32_and:si
steps 752 i32_xor:rs i32_load:s
steps 750 i32_lt_u:ssT br_if:r i32_load:s i32_add:ss
steps 746 i32_load:sT i32_mul:riT i32_add:rs i32_load16_u:r
steps 745 i32_add:si i32_add:si i32_load:sT i32_add:ri
steps 744 i32_add:rsT i32_load:rT i32_le_s:srT br_if:r i32_add:si br:
steps 744 i32_add:si i32_store:sr i32_shr_u:ssT i32_and:ri i32_shl:siT i32_or:rs
steps 744 i32_load:s i32_load:sT i32_load:r i32_load:rT i32_load:r
steps 743 i64_shl:si i32_load8_s:s i64_extend_i32_u:rT i64_and:riT i64_xor:rs
steps 741 i32_add:ss i32_add:ri i32_add:siT i32_load8_u:rT i32_store8:sr i32_add:si
steps 738 i32_eqz:rT br_if:r br:
steps 738 i32_load:i i32_shl:is i32_and:rsT br_if:r
steps 738 i32_load:s i32_and:si
steps 735 i32_shr_u:siT i32_and:riT i32_add:rs i32_load:r i32_shl:isT i32_or:rs
steps 728 i32_load:s i32_ge_s:srT br_if:r i32_eqz:sT br_if:r
steps 727 i32_shr_u:siT i32_and:riT i32_add:rs i32_load8_u:rT i32_add:riT br_table:r
steps 726 i32_add:siT i32_load8_u:r i32_add:siT i32_store16:ri i32_shl:si
steps 726 i32_load16_u:sT i32_add:rs
steps 726 i32_shl:siT i32_or:rsT i32_add:rs
steps 726 i32_shr_u:siT i32_and:riT i32_eq:rsT br_if:r
steps 726 i32_store:sr i32_add:siT i32_load8_u:r i32_shl:ri
steps 725 @move:s i32_add:si i32_lt_s:rsT br_if:r
steps 725 i32_and:si i32_shl:siT i32_add:rsT i32_load:rT i32_add:ri i32_add:rs
steps 725 i32_shr_s:siT i32_and:rsT i32_add:rsT i32_load8_u:rT i32_add:rsT i32_load8_u:r
steps 722 i32_load8_u:rT i32_add:riT br_table:r
steps 719 i32_add:siT i32_store:ri
steps 715 i32_and:siT return:r
steps 715 i32_load:i i32_eqz:rT br_if:r
steps 712 @move:s @move:s i32_add:ss
steps 711 i32_shl:siT i32_add:rsT i32_load:r i32_add:rs
steps 711 i64_gt_s:srT br_if:r
steps 709 i32_add:si i32_and:riT br_if:r
steps 707 i32_load:s i32_load8_u:s i32_eq:rsT br_if:r i32_ne:siT br_if:r
steps 706 @move:s @move:i i32_gt_s:ssT br_if:r i32_ne:ssT br_if:r
steps 706 i32_add:si i32_add:si @move:i br:
steps 706 i32_shl:siT i32_add:rsT i32_load:r i32_shr_u:ri i32_and:si
steps 706 i32_store8:ss i32_shr_u:si i32_and:si
steps 705 i32_load8_u:rT i32_and:riT br_if:r
steps 704 i32_add:si @move:s @move:i br:
steps 704 i32_load:s i32_mul:siT i32_add:rs
steps 703 br_if:r @move:i br:
steps 703 i32_add:ssT i32_load:rT i32_sub:sr i32_gt_u:riT br_if:r
steps 703 i32_eqz:rT br_if:r i32_add:ssT i32_add:ri
steps 703 i32_sub:ss i32_store:sr i32_shr_u:ss i32_shl:isT i32_xor:riT i32_and:rs
steps 701 @move:i @move:s call:s
steps 699 global_get_i32:T i32_sub:ri global_set_i32:r br_if:s
steps 695 i32_shl:siT i32_add:rs @move:s
steps 694 @move:i i32_load:s i32_eqz:rT br_if:r
steps 691 i32_add:rsT i32_store8:rs i32_store:ss i32_load:s
steps 691 i32_load:s i32_eqz:sT br_if:r
steps 689 i32_load:s i32_shr_u:riT i32_xor:rs
steps 689 i32_shl:riT i32_add:riT i32_load:r i32_add:ssT i32_store8:ri
steps 689 i32_shl:siT i32_xor:rsT i32_store:sr i32_load:s
steps 688 i32_eq:rsT br_if:r @move:s @move:s br:
steps 685 i32_load16_u:r i32_ge_u:srT br_if:r
steps 682 i32_shl:riT i32_add:riT i32_load16_u:r
steps 681 i32_add:siT i32_load8_u:rT i32_add:rs
steps 681 i64_eqz:sT br_if:r
steps 680 i32_load8_s:s i64_extend_i32_u:rT i64_and:ri i32_le_s:si
steps 679 i64_ge_u:srT br_if:r i32_load:s
steps 679 i64_load:s i64_add:ri i32_load:s i64_load32_u:r
steps 676 i32_or:rsT i32_add:ri
steps 675 i32_and:siT i32_eqz:rT br_if:r i32_load16_u:sT i32_store16:sr
steps 673 i32_load8_u:s i32_store8:sr i32_and:siT i32_eqz:rT br_if:r
steps 672 i64_or:rs i64_shr_u:siT i64_and:ri i64_shr_u:si
steps 672 i64_shl:ri i64_and:siT i64_shl:riT i64_or:rs
steps 671 i32_store8:ss i32_shr_u:si
steps 669 i32_add:si i32_add:rsT i32_load8_u:r i32_add:si i32_add:rsT i32_load8_u:r
steps 669 i32_load16_u:sT i32_store16:sr
steps 666 i32_and:siT i32_shl:riT i32_add:rs
steps 660 i32_add:si i32_ne:ssT br_if:r
steps 660 i32_store16:si i32_load8_u:sT i32_and:riT i32_store8:sr
steps 659 i32_load8_s:r i32_and:ri
steps 658 i32_load:iT i32_add:ri
steps 654 i32_shl:siT i32_add:rs i32_load8_u:rT i32_shl:ri i32_load8_u:sT i32_or:rs
steps 653 i32_add:si i32_load:r i32_xor:ri i32_add:siT i32_and:rs
steps 653 i32_add:ss i32_load8_u:rT i32_shl:ri i32_load8_u:sT i32_or:rs
steps 651 i64_load:sT i64_mul:riT i64_shr_u:rsT i32_wrap_i64:r
steps 650 i32_load16_u:rT i32_add:riT i32_store16:sr
steps 649 i32_load8_u:s i32_add:si br_if:s
steps 646 i32_and:si i32_eqz:rT br_if:r
steps 645 i32_load8_u:s i32_load:s
steps 645 i64_lt_s:siT br_if:r
steps 643 @move:i i32_load8_u:sT i32_ne:riT br_if:r
steps 640 i32_add:ss i32_ge_u:rsT br_if:r
steps 638 i32_shl:siT i32_add:riT i32_load:r
steps 637 i32_add:ss i32_load8_u:r
steps 635 i32_load:s i32_load:s call:s
steps 631 i32_shl:isT i32_xor:riT i32_and:rs
steps 627 @move:s @move:s @move:s @move:i call:s
steps 624 i32_load:r i32_eqz:rT br_if:r
steps 623 @move:r i32_load:iT i32_sub:rsT i32_store:ir i32_load:i
steps 620 i32_load:s i32_load:s i32_ge_u:srT br_if:r
steps 618 i32_shl:ri i32_and:siT i32_shr_u:riT i32_or:rsT i32_store16:sr
steps 614 i32_store:sr i32_add:ss i32_shr_u:riT i32_add:rs i32_gt_u:rsT select:ssr
steps 613 i32_load16_u:s br:
steps 612 i32_load16_u:s i32_load:s
steps 612 i32_load8_s:sT return:r
steps 612 i32_load8_u:s i32_load8_u:sT i32_sub:sr
steps 612 i32_shl:riT i32_add:riT i32_load:r
steps 611 i32_load:sT select:iir
steps 610 i32_load8_u:sT i32_add:rs i32_load8_u:sT i32_add:rs
steps 609 i32_add:rs i32_sub:ss
steps 609 i64_load:s i32_load8_u:s i32_ne:riT br_if:r i64_load:s
steps 605 i64_shr_u:isT i64_and:ri
steps 604 i32_shl:srT i32_or:rs i32_store16:sr i32_sub:isT i32_le_s:srT br_if:r
steps 603 i32_add:siT i64_store:rs i32_add:si i32_add:si i32_gt_u:riT br_if:r
steps 603 i32_and:siT i32_shr_u:sr
steps 603 i64_store:ss i32_add:siT i64_store:rs i32_add:siT i64_store:rs
steps 602 i32_and:rsT i32_and:riT br_if:r
steps 599 i32_or:riT i32_store16:sr br:
steps 597 i32_store:sr @move:i
steps 596 br_if:s @move:s call:s
steps 596 i64_load:s i64_eqz:rT i32_eqz:rT br_if:r
steps 594 i32_add:si @move:r
steps 593 i32_add:ss i32_add:rs i32_load8_u:r i32_and:siT i32_ne:rsT br_if:r
steps 592 i64_load8_u:r br:
steps 591 i32_add:ss i32_load8_s:s i32_and:ri
steps 591 i32_add:ssT i32_add:ri i64_add:ss
steps 591 i32_load:sT i32_add:rsT i32_store:rs i32_add:si i32_add:si
steps 591 i32_ne:rsT br_if:r i32_add:si br:
steps 591 i32_store:sr i32_store:ss i32_lt_s:siT br_if:r i32_add:si i32_add:si
steps 588 i32_add:riT i32_store:ir
steps 588 i32_load:s i32_sub:rs
steps 587 i32_add:si @move:s @move:i call:s
steps 587 i32_store:sr @move:s br:
steps 585 i64_load:sT i64_store:sr i32_load8_u:sT i32_store8:sr @move:s br:
steps 584 i32_gt_u:srT select:isr
steps 584 i32_sub:ss i32_shr_u:ss
steps 583 i32_load:s i32_load:sT i32_lt_u:srT br_if:r i32_and:si
steps 583 i32_store:si i32_load:s i32_lt_s:rsT br_if:r i32_load:s br:
steps 582 i64_load:rT i64_mul:riT i64_shr_u:rsT i32_wrap_i64:rT i32_shl:riT i32_add:rs
steps 581 i32_and:rs i32_and:si
steps 581 i32_load:s i32_load:sT i32_shl:riT i32_add:rs i32_load8_u:r
steps 581 i32_shr_u:siT i32_and:ri i32_shr_u:siT i32_or:rsT i32_or:rs
steps 580 i32_lt_u:ssT br_if:r i32_add:si i32_lt_s:ss i32_add:si br_if:s
steps 575 i32_add:ssT i32_load8_u:r i32_shl:riT i32_add:rs i32_load:r
steps 575 i32_load:sT i32_load8_u:rT i32_eqz:rT br_if:r
steps 575 i32_shl:sr i32_and:siT i32_shr_u:srT i32_or:rs
steps 574 i32_load16_u:sT i32_add:rsT i32_store:sr i32_lt_u:siT br_if:r
steps 574 i32_load:sT i32_lt_u:srT br_if:r i32_and:si
steps 573 i32_gt_u:siT br_if:r i32_load8_u:sT i32_shl:rsT i32_add:rs
steps 573 i32_load8_u:s @move:s call:s
steps 573 i32_load8_u:s i32_add:siT i32_shl:srT i32_add:rs i32_or:si i32_add:si
steps 573 i32_load:sT i32_load:r br_if:r
steps 573 i32_store:si i32_store:ss i32_store16:si
