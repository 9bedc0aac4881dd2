; On fibers, a loop that polls lets the other threads run.
; OPT: --run=lower-for-fibers

; CHECK: call void @lanewise_poll(ptr null)
; CHECK: call i32 @lanewise_pause(i32 0)
; CHECK-NEXT: load volatile
define void @k(ptr %flag) {
entry:
  br label %loop
loop:
  %seen = load volatile i32, ptr %flag
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %end, label %loop
end:
  ret void
}
