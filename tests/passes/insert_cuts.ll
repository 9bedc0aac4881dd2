; One lane waits, so the warp may be in two parts when it comes to the shuffle.
; OPT: --run=insert-cuts

; CHECK: call void @lanewise.cut(i1 %
; CHECK: load volatile
; CHECK: call i32 @lanewise.live_lanes()
; CHECK: call void @lanewise.cut(i1 false)
; CHECK: call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %t
; CHECK-NOT: call void @lanewise.cut
define void @k(ptr %flag) {
entry:
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_first = icmp eq i32 %t, 0
  br i1 %is_first, label %start, label %meet
start:
  br label %poll
poll:
  %seen = load volatile i32, ptr %flag
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %done, label %poll
done:
  br label %meet
meet:
  %first = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %t, i32 0, i32 31)
  %second = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %first, i32 1, i32 31)
  store i32 %second, ptr %flag
  ret void
}
