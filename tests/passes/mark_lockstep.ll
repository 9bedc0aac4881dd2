; Only the accesses through which one lane may reach another's value are marked.
; OPT: --block=64 --run=mark-lockstep

; CHECK: %own = load i32, ptr %x_at, align 4{{$}}
; CHECK: store i32 %own, ptr %x_at, align 4{{$}}
; CHECK: %next = load i32, ptr %y_next, align 4, !lanewise.in_step
; CHECK: store i32 %next, ptr %y_at, align 4, !lanewise.in_step
; CHECK: %far = load i32, ptr %y_far, align 4{{$}}
; CHECK: %after = load i32, ptr %y_next, align 4{{$}}
define void @k(ptr noalias %x, ptr noalias %y) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %x_at = getelementptr i32, ptr %x, i32 %t
  %own = load i32, ptr %x_at
  store i32 %own, ptr %x_at
  %y_at = getelementptr i32, ptr %y, i32 %t
  %y_next = getelementptr i32, ptr %y_at, i32 1
  %y_far = getelementptr i32, ptr %y_at, i32 32
  %next = load i32, ptr %y_next
  store i32 %next, ptr %y_at
  %far = load i32, ptr %y_far
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %after = load i32, ptr %y_next
  ret void
}
