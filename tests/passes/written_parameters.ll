; OPT: --run=print-parameters

; CHECK: loaded: loaded
; CHECK: passed_on: read
; CHECK: chosen: written
; CHECK: table: written
; CHECK: escaping: unknown
; CHECK: through_integer: written
define void @k(ptr %loaded, ptr %passed_on, ptr %chosen, ptr %table, ptr %escaping,
               ptr %through_integer) {
  %c = load i1, ptr %loaded
  %x = call i32 @get(ptr %passed_on)
  %either = select i1 %c, ptr %chosen, ptr %table
  store ptr %escaping, ptr %either
  %number = ptrtoint ptr %through_integer to i64
  %next = add i64 %number, 4
  %back = inttoptr i64 %next to ptr
  store i32 %x, ptr %back
  ret void
}

define i32 @get(ptr %p) {
  %x = load i32, ptr %p
  ret i32 %x
}
