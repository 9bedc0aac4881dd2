; An intrinsic and its PTX have the same traits, and comments, labels and names give none.
; OPT: --run=print-traits

define void @k(i32 %x, ptr %p) {
; CHECK: %intrinsic = {{.*}} ; warp_exchange takes_mask warp_wide{{$}}
  %intrinsic = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %x, i32 1, i32 31)
; CHECK-NEXT: %ptx = {{.*}} ; warp_exchange takes_mask warp_wide{{$}}
  %ptx = call i32 asm "shfl.sync.down.b32 $0, $1, 1, 31, -1;", "=r,r"(i32 %x)
; CHECK-NEXT: bar.warp.sync{{.*}} ; warp_exchange takes_mask warp_wide{{$}}
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
; CHECK-NEXT: bar.arrive{{.*}} ; block_barrier exits{{$}}
  call void asm "{ L${:uid}: bar.arrive 1, 64; @!p exit ; }", ""()
; CHECK-NEXT: barrier.cluster{{.*}} ; cluster other_barrier{{$}}
  call void asm "barrier.cluster.arrive;", ""()
; CHECK-NEXT: %place = {{.*}} ; special_register block_place{{$}}
  %place = call i32 asm "mov.u32 $0, %nctaid.x;", "=r"()
; CHECK-NEXT: %flag = {{.*}} ; observes addresses{{$}}
  %flag = call i32 asm "ld.acquire.gpu.b32 $0, [$1];", "=r,l"(ptr %p)
; CHECK-NEXT: %lone = {{.*}} ; plain_arithmetic{{$}}
  %lone = call i32 asm "/* ret; [0] */ bfe.u32 $0, $1, 0, 4; // %ctaid", "=r,r"(i32 %x)
; CHECK-NEXT: bra FAR{{.*}} ; branches_out{{$}}
  call void asm "NEAR: @p bra FAR; // FAR:", ""()
; CHECK-NEXT: bra HIDDEN{{.*}} ; branches_out{{$}}
  call void asm "HIDDEN: } { HIDDEN: } bra HIDDEN; { HIDDEN: }", ""()
; CHECK-NOT: NEAR
  call void asm "L${:uid} : @p bra L${:uid}; { bra.uni NEAR; } NEAR:", ""()
; CHECK-NOT: %secret
  %secret = call i32 asm "{ .reg .b32 secret; mov.b32 secret, 1; mov.b32 $0, secret; }", "=r"()
  ret void
}
