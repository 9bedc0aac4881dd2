; OPT: --run=lower-warp-ops

; CHECK: call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
; CHECK: %[[AYES:.*]] = call i32 @lane.ballot.i32(i1 %c)
; CHECK: %[[MEMBERS:.*]] = and i32 %[[AYES]], 255
; CHECK: icmp ne i32 %[[MEMBERS]], 0
define i1 @k(i1 %c) {
  call void @llvm.nvvm.barrier.cta.sync.all(i32 0)
  %any = call i1 @llvm.nvvm.vote.any.sync(i32 255, i1 %c)
  ret i1 %any
}
