; Lanes of shared memory whose indices are bounded need no lockstep, unless they can reach a neighbour.
; OPT: --block=64 --run=mark-lockstep

; CHECK: store i32 1, ptr %own_at, align 4{{$}}
; CHECK: store i32 2, ptr %wide_at, align 4, !lanewise.in_step
@own = internal addrspace(3) global [1024 x i32] undef
@wide = internal addrspace(3) global [1024 x i32] undef

define void @k(ptr %out, i32 %n) {
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %five = urem i32 %n, 5
  %six = urem i32 %n, 6
  %own_row = getelementptr [5 x i32], ptr addrspacecast (ptr addrspace(3) @own to ptr), i32 %t
  %own_at = getelementptr i32, ptr %own_row, i32 %five
  store i32 1, ptr %own_at
  %first = load i32, ptr %own_row
  %wide_row = getelementptr [5 x i32], ptr addrspacecast (ptr addrspace(3) @wide to ptr), i32 %t
  %wide_at = getelementptr i32, ptr %wide_row, i32 %six
  store i32 2, ptr %wide_at
  %second = load i32, ptr %wide_row
  ret void
}
