opforge profile 1
machine Lox
op 440290297 262 get_local
op 170839751 152 number
op 116908407 56 add
op 71321302 37 less
op 66144062 83 set_local
op 60688493 37 get_global
op 56699829 20 multiply
op 54168885 25 jump_if
op 50665130 46 return
op 49604547 31 get_property
op 47106316 32 jump_unless
op 46117108 20 subtract
op 33179361 26 set_global
op 21829689 9 call
op 16559641 8 greater
op 15763693 14 get_own
op 15067264 22 call_direct
op 12500001 9 get_captured
op 11952440 12 set_property
op 11760205 11 divide
op 11634031 10 invoke
op 7268674 18 set_own
op 6302549 22 nil
op 5660126 9 string
op 5000000 3 truthy
op 4634132 5 equal_singleton
op 3208643 3 equal
op 3000000 2 get_upvalue
op 2551483 2 equal_number
op 2000000 1 boolean
op 1800002 7 capture
op 1634137 11 call_class
op 1500000 1 set_upvalue
op 1200030 33 closure
op 814831 1 jump
op 530029 31 pop
op 500001 2 invoke_super
op 336218 3 negate
op 300000 1 upvalue
op 17 15 print
op 14 14 dup
op 14 14 method
op 9 9 class
op 5 5 inherit
op 2 1 true
pair 123037864 54 get_local get_local
pair 82459223 62 get_local number
pair 57533486 56 set_local get_local
pair 52699629 13 get_local multiply
pair 52384560 20 less jump_if
pair 49604544 28 get_local get_property
pair 47915674 28 number add
pair 42892867 28 add set_local
pair 41972558 22 jump_unless get_local
pair 41054351 18 get_global number
pair 38686437 19 number less
pair 35988782 19 jump_if get_local
pair 33179349 14 set_global get_global
pair 33146352 15 number subtract
pair 31134865 17 get_local less
pair 28540370 7 multiply get_local
pair 27652172 6 add set_global
pair 23949295 16 get_local return
pair 18936742 17 less jump_unless
pair 18902822 4 subtract get_local
pair 18829689 2 call get_local
pair 18000098 2 jump_if get_global
pair 17820001 7 get_property get_local
pair 16559641 8 number greater
pair 16399640 6 greater jump_unless
pair 15763693 14 get_local get_own
pair 14872266 5 get_local call
pair 14714890 3 return get_local
pair 14661112 3 get_local add
pair 13827256 3 call_direct get_local
pair 13797252 5 subtract call_direct
pair 13165688 9 number get_local
pair 12431239 0 return add
pair 12128702 3 multiply add
pair 11952439 11 set_property get_local
pair 11916218 6 add set_property
pair 11898122 6 get_property number
pair 11134031 0 invoke get_local
pair 10940100 4 divide add
pair 10314877 4 add return
pair 10000557 3 get_local set_local
pair 9003471 6 add get_local
pair 8310570 20 set_local number
pair 7634131 6 get_global get_local
pair 7128702 2 add number
pair 7030656 2 multiply subtract
pair 7000000 4 get_local invoke
pair 6957422 0 return call
pair 6453843 17 set_own get_local
pair 6440203 6 number divide
pair 6000002 3 get_global get_global
pair 6000000 1 get_global add
pair 5940100 3 get_property add
pair 5940000 2 get_property subtract
pair 5940000 2 subtract number
pair 5580126 6 get_local string
pair 5527172 3 subtract set_global
pair 5457422 0 return return
pair 5000002 3 number number
pair 5000000 1 add divide
pair 5000000 1 multiply set_local
pair 4970100 3 get_property set_local
pair 4634132 5 nil equal_singleton
pair 4604131 3 equal_singleton jump_unless
pair 4500000 2 get_captured add
pair 3500001 3 get_local get_captured
pair 3228754 4 jump_unless number
pair 3188643 2 string equal
pair 3004368 0 return invoke
pair 3000001 4 multiply return
pair 3000000 4 get_own get_local
pair 3000000 2 get_captured get_upvalue
pair 3000000 2 get_property nil
pair 3000000 2 truthy jump_unless
pair 3000000 1 get_own return
pair 3000000 0 call get_captured
pair 3000000 0 return truthy
pair 2913523 4 number return
pair 2551483 2 equal_number jump_unless
pair 2551483 2 number equal_number
pair 2500200 4 number multiply
pair 2391480 3 string add
pair 2000000 2 return number
pair 2000000 1 boolean set_own
pair 2000000 1 get_own truthy
pair 2000000 1 truthy boolean
pair 1875003 4 jump_unless get_global
pair 1800002 7 get_local capture
pair 1638505 5 get_local nil
pair 1638404 3 nil set_own
pair 1634137 0 call_class get_local
pair 1634031 4 get_local get_global
pair 1634031 1 get_own nil
pair 1629662 2 get_own invoke
pair 1629662 2 subtract call_class
pair 1629662 0 return set_own
pair 1614320 2 equal jump_unless
pair 1594323 1 equal jump_if
pair 1500100 2 add set_own
pair 1500000 3 get_own multiply
pair 1500000 1 add get_captured
pair 1500000 1 get_captured get_captured
pair 1500000 1 get_captured get_local
pair 1500000 1 get_captured set_upvalue
pair 1500000 1 get_own less
pair 1500000 1 get_own number
pair 1500000 1 get_upvalue get_captured
pair 1500000 1 get_upvalue return
pair 1500000 1 set_upvalue get_captured
pair 1200002 5 closure get_local
pair 1200000 3 capture set_local
pair 1000000 2 multiply number
pair 900000 0 call_direct closure
pair 820425 27 number set_local
pair 814831 1 jump get_local
pair 814831 1 set_own jump
pair 600103 0 return set_local
pair 600000 2 capture get_local
pair 530005 0 return pop
pair 530001 3 pop get_local
pair 500101 3 number set_own
pair 500001 2 get_captured invoke_super
pair 500001 0 invoke_super get_local
pair 500000 1 divide return
pair 500000 1 invoke number
pair 340009 10 number call_direct
pair 330000 2 get_local call_direct
pair 320001 3 get_local divide
pair 320000 2 divide number
pair 320000 2 subtract set_local
pair 300004 0 call_direct number
pair 300000 1 get_local negate
pair 300000 1 negate call_direct
pair 300000 1 number upvalue
pair 300000 1 set_local closure
pair 300000 1 upvalue set_local
pair 300000 0 return call_direct
pair 160005 3 jump_if number
pair 160001 2 greater jump_if
pair 40003 3 string number
pair 40000 1 call_direct string
pair 40000 1 string set_local
pair 36218 2 get_property negate
pair 36218 2 negate set_property
pair 30012 13 nil return
pair 30001 2 equal_singleton jump_if
pair 30000 1 jump_unless nil
pair 20000 0 return equal
pair 20000 0 return string
pair 19999 0 jump_if string
pair 4468 2 get_local call_class
pair 200 2 subtract set_own
pair 105 3 get_local set_own
pair 100 1 divide subtract
pair 100 1 multiply set_own
pair 15 15 closure pop
pair 12 12 closure method
pair 11 11 pop closure
pair 9 9 class dup
pair 9 9 dup set_global
pair 9 9 method pop
pair 8 8 print nil
pair 7 7 set_global number
pair 7 5 get_local print
pair 7 0 return print
pair 6 6 number call_class
pair 6 6 number set_global
pair 6 6 pop class
pair 5 5 dup set_local
pair 5 5 get_global dup
pair 5 5 inherit closure
pair 5 5 method closure
pair 5 5 set_global closure
pair 5 5 set_local inherit
pair 4 2 divide set_local
pair 4 2 print get_local
pair 3 3 get_property get_property
pair 3 3 pop call_direct
pair 3 3 pop nil
pair 3 3 pop number
pair 3 3 print number
pair 3 0 call_direct get_global
pair 3 0 return set_property
pair 2 2 capture method
pair 2 2 get_property get_global
pair 2 2 pop get_global
pair 2 2 print get_global
pair 2 1 get_local true
pair 2 1 true set_own
pair 1 1 closure set_global
pair 1 1 divide print
pair 1 1 get_global call_class
pair 1 1 get_global divide
pair 1 1 get_global invoke
pair 1 1 get_global print
pair 1 1 get_local set_property
pair 1 1 get_property print
pair 1 1 jump_if nil
pair 1 1 jump_unless string
pair 1 1 nil set_local
pair 1 1 number call
pair 1 1 set_local get_global
pair 1 1 set_property number
pair 1 0 call_direct nil
pair 1 0 return set_global
pair 0 5 call_direct pop
pair 0 5 call_direct print
pair 0 4 call_class set_local
pair 0 4 call_direct add
pair 0 4 invoke add
pair 0 3 call call
pair 0 3 call_class set_property
pair 0 2 call return
pair 0 2 call_class set_own
pair 0 2 call_direct set_local
pair 0 2 invoke invoke
pair 0 2 invoke truthy
pair 0 2 invoke_super pop
pair 0 1 call add
pair 0 1 call print
pair 0 1 call_class invoke
pair 0 1 call_class set_global
pair 0 1 call_direct call_direct
pair 0 1 call_direct equal
pair 0 1 invoke print
steps 7960 @move:s @move:s call:s
steps 7350 add:riT set_global:r get_global:
steps 6896 add:sr set_property:sr
steps 6074 add:si less:rsT jump_if:r
steps 5970 subtract:si @move:s @move:s
steps 5280 @move:s invoke:s
steps 4900 less:riT jump_if:r
steps 4778 subtract:si call_direct:s
steps 4185 add:srT return:r
steps 3448 get_property:s get_property:s
steps 3448 get_property:s get_property:s get_property:s
steps 3448 get_property:s less:riT jump_if:r
steps 3446 less:ssT jump_if:r return:s
steps 3443 get_property:s greater:riT jump_unless:r
steps 3041 jump_unless:r multiply:ss multiply:ss
steps 2722 get_global: subtract:ri
steps 2704 add:riT set_global:r
steps 2704 set_global:r get_global:
steps 2679 add:si subtract:si call_direct:s
steps 2652 @move:s add:si less:ri
steps 2652 multiply:rs add:rs
steps 2652 multiply:ss multiply:ss
steps 2652 subtract:sr add:rs multiply:is
steps 2640 add:sr greater:riT jump_unless:r
steps 2452 get_global: get_global:
steps 2450 @move:s call:s
steps 2450 add:srT set_global:r get_global:
steps 2450 less:rsT jump_if:r
steps 2389 less:siT jump_unless:r return:s
steps 2237 add:is divide:is add:sr
steps 2237 add:si multiply:rs multiply:sr
steps 2124 get_own:s get_own:s multiply:sr
steps 2123 multiply:riT return:r
steps 2102 add:si less:riT jump_if:r
steps 1806 get_global: subtract:si call_class:s
steps 1735 equal_singleton:riT jump_unless:r
steps 1734 truthy:rT jump_unless:r add:si
steps 1733 get_captured: add:srT return:r
steps 1733 get_own:sT return:r
steps 1724 @move:s get_property:r
steps 1724 get_property:s subtract:sr divide:ri
steps 1724 subtract:sr divide:ri
steps 1415 add:sr get_property:s
steps 1415 get_own:sT truthy:rT boolean:r
steps 1415 set_own:sr return:s
steps 1370 set_global:r get_global: greater:ri
steps 1352 jump_unless:r get_global: subtract:ri
steps 1323 @move:i closure:T capture:rs
steps 1279 get_own:sT equal_singleton:riT jump_unless:r
steps 1279 greater:siT jump_unless:r
steps 1263 equal_number:siT jump_unless:r equal:si
steps 1263 jump_if:r equal:siT jump_unless:r
steps 1225 add:sr get_captured:T set_upvalue:sr
steps 1225 get_captured: @move:s call:s
steps 1225 get_captured:T get_upvalue:r get_captured:
steps 1225 get_captured:T get_upvalue:rT return:r
steps 1225 get_own:s add:ri set_own:sr
steps 1225 get_own:s get_own:s less:sr
steps 1098 @move:r @move:i
steps 1096 capture:rs return:r
steps 989 less:siT jump_unless:r
steps 906 set_own:si set_own:si
steps 903 add:is get_own:s invoke:s
steps 903 get_own:s invoke:s
steps 802 multiply:is divide:rs subtract:ri
steps 716 truthy:rT jump_unless:r
steps 708 divide:riT return:r
steps 708 jump_if:r get_captured: @move:s
steps 606 @move:i @move:i @move:i
steps 401 add:sr greater:riT jump_if:r
steps 286 @move:i @move:i call_direct:s
steps 284 equal_number:siT jump_unless:r
steps 267 get_property:s add:ri set_property:sr
steps 267 get_property:s negate:r
steps 205 @move:i less:rsT jump_unless:r
steps 142 equal:srT jump_unless:r add:si
steps 12 class:T dup:r set_global:s
steps 10 closure: method:sr
steps 10 get_global: @move:i call_class:s
steps 10 get_global:T dup:r @move:s
steps 8 inherit:ss closure: method:sr
steps 5 set_own:ss set_own:si return:s
steps 4 @move:i @move:i less:ri
steps 4 @move:i call_direct:s
steps 4 closure:T capture:rs method:sr
steps 4 set_property:sr get_property:s get_property:r
steps 2 closure: call_direct:s
steps 2 closure: closure:
steps 2 get_global: call_class:s
