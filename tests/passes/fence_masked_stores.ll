; With AVX-512, the code generator must not see that a masked store's values were truncated.
; OPT: --x86=x86-64-v4 --run=fence-masked-stores

; CHECK: %[[FENCED:.*]] = call <8 x float> @llvm.arithmetic.fence
; CHECK: %[[BACK:.*]] = bitcast <8 x float> %[[FENCED]] to <16 x i16>
; CHECK: masked.store{{.*}} %[[BACK]],
define void @k(ptr %p, <16 x i1> %m, <16 x i32> %wide) {
  %narrow = trunc <16 x i32> %wide to <16 x i16>
  call void @llvm.masked.store(<16 x i16> %narrow, ptr align 2 %p, <16 x i1> %m)
  ret void
}
