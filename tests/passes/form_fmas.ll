; Of two products the left one fuses, and no licence to contract is left.
; OPT: --run=form-fmas

; CHECK-NOT: contract
; CHECK: %right = fmul float %c, %d
; CHECK: @llvm.fma.f32(float %a, float %b, float %right)
; CHECK-NOT: contract
define float @k(float %a, float %b, float %c, float %d) {
  %left = fmul contract float %a, %b
  %right = fmul contract float %c, %d
  %sum = fadd contract float %left, %right
  ret float %sum
}
