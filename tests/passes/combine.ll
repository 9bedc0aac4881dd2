; A masked load stays before a store to its place.
; OPT: --run=combine

; CHECK: masked.load
; CHECK-NEXT: store
; CHECK-NEXT: select
define <8 x i32> @k(ptr %p, <8 x i1> %m, <8 x i32> %other) {
  %v = call <8 x i32> @llvm.masked.load(ptr align 4 %p, <8 x i1> %m, <8 x i32> zeroinitializer)
  store <8 x i32> zeroinitializer, ptr %p
  %r = select <8 x i1> %m, <8 x i32> %v, <8 x i32> %other
  ret <8 x i32> %r
}
