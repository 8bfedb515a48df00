;; Joins short arrays of bytes, and keeps the newest in a table of boxed entries.
(module
  (type $string (array (mut i8)))
  (type $entry (struct (field $text (ref $string)) (field $hash (ref i31))))
  (type $entries (array (mut (ref $entry))))
  (func $join (param $a (ref $string)) (param $b (ref $string)) (result (ref $string)) (local $both (ref $string)) (local $kept i32)
    (local.set $kept (i32.rem_u (array.len (local.get $a)) (i32.const 40)))
    (local.set $both (array.new_default $string (i32.add (local.get $kept) (array.len (local.get $b)))))
    (array.copy $string $string (local.get $both) (i32.const 0) (local.get $a) (i32.const 0) (local.get $kept))
    (array.copy $string $string (local.get $both) (local.get $kept) (local.get $b) (i32.const 0) (array.len (local.get $b)))
    (local.get $both))
  (func $hash (param $text (ref $string)) (result i32) (local $at i32) (local $hash i32)
    (loop $next
      (local.set $hash (i32.add (i32.mul (local.get $hash) (i32.const 31)) (array.get_u $string (local.get $text) (local.get $at))))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (array.len (local.get $text)))))
    (local.get $hash))
  (func (export "main") (result i32) (local $table (ref $entries)) (local $text (ref $string)) (local $round i32) (local $sum i32)
    (local.set $table (array.new $entries (struct.new $entry (array.new_default $string (i32.const 1)) (ref.i31 (i32.const 0))) (i32.const 4096)))
    (loop $next
      (local.set $text (call $join
        (struct.get $entry $text (array.get $entries (local.get $table) (i32.and (local.get $sum) (i32.const 4095))))
        (array.new_fixed $string 3 (local.get $round) (local.get $sum) (i32.const 32))))
      (local.set $sum (i32.add (local.get $sum) (call $hash (local.get $text))))
      (array.set $entries (local.get $table) (i32.and (local.get $round) (i32.const 4095))
        (struct.new $entry (local.get $text) (ref.i31 (local.get $sum))))
      (br_if $next (i32.lt_u (local.tee $round (i32.add (local.get $round) (i32.const 1))) (i32.const 6000000))))
    (local.get $sum)))
