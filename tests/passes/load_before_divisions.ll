; OPT: --sm=90 --run=load-before-divisions

; CHECK: %b = load
; CHECK-NEXT: %first = fdiv
; CHECK-NEXT: %place = fptosi
; CHECK: %c = load
; CHECK: store
; CHECK-NEXT: %d = load
define ptx_kernel void @k(ptr %x, ptr %y, i64 %i) {
  %a = load float, ptr %x
  %first = fdiv float 1.0, %a
  %near = getelementptr float, ptr %x, i64 %i
  %b = load float, ptr %near
  %place = fptosi float %first to i64
  %chosen = getelementptr float, ptr %x, i64 %place
  %c = load float, ptr %chosen
  %second = fdiv float %b, %c
  store float %second, ptr %y
  %d = load float, ptr %x
  store float %d, ptr %near
  ret void
}
