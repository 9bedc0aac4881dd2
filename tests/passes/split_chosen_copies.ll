; Structs that a choice of addresses picks between end up in registers.
; OPT: --run=inline-calls

; CHECK-NOT: alloca
; CHECK: phi i64
; CHECK-NOT: alloca
define void @k(ptr %out, i1 %first, i64 %x, i64 %y) {
  %a = alloca [2 x i64]
  %b = alloca [2 x i64]
  store i64 %x, ptr %a
  store i64 %y, ptr %b
  %chosen = select i1 %first, ptr %a, ptr %b
  call void @llvm.memcpy(ptr align 8 %b, ptr align 8 %chosen, i64 16, i1 false)
  %value = load i64, ptr %b
  store i64 %value, ptr %out
  ret void
}
