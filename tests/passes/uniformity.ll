; A value is varying if it comes from the thread's index, or from a branch on it.
; OPT: --run=print-uniformity

; CHECK: %thread = {{.*}} ; varying
; CHECK: %block = {{.*}} ; uniform
; CHECK: %shared = {{.*}} ; uniform
; CHECK: %own = {{.*}} ; varying
; CHECK: %by_block = {{.*}} ; uniform
; CHECK: %by_thread = {{.*}} ; varying
define void @k(ptr %p) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %shared = load i32, ptr %p
  %place = getelementptr i32, ptr %p, i32 %thread
  %own = load i32, ptr %place
  %is_first_block = icmp eq i32 %block, 0
  br i1 %is_first_block, label %first_block, label %middle
first_block:
  br label %middle
middle:
  %by_block = phi i32 [ 1, %entry ], [ 2, %first_block ]
  %is_first_thread = icmp eq i32 %thread, 0
  br i1 %is_first_thread, label %first_thread, label %end
first_thread:
  br label %end
end:
  %by_thread = phi i32 [ 1, %middle ], [ 2, %first_thread ]
  ret void
}
