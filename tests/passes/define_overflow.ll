; What C++ leaves open gets a GPU's result, where LLVM would make it poison.
; OPT: --run=define-overflow,function(sccp)

; CHECK-LABEL: @shift_by_the_width
; CHECK: ret i32 0
define i32 @shift_by_the_width() {
  %amount = add i32 30, 2
  %r = shl i32 1, %amount
  ret i32 %r
}

; CHECK-LABEL: @signed_shift
; CHECK: ret i32 -1
define i32 @signed_shift() {
  %amount = add i32 30, 10
  %r = ashr i32 -8, %amount
  ret i32 %r
}

; CHECK-LABEL: @cast
; CHECK: @llvm.nvvm.f2i.rz(float %x)
define i32 @cast(float %x) {
  %r = call i32 @llvm.fptosi.sat(float %x)
  ret i32 %r
}
