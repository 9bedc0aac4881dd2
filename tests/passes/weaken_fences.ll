; OPT: --run=weaken-fences

; CHECK: cmpxchg
; CHECK-NEXT: fence syncscope("singlethread")
; CHECK: store i32 1
; CHECK-NEXT: fence seq_cst
; CHECK: store i32 2
; CHECK-NEXT: fence syncscope("singlethread")
; CHECK: store i32 3
; CHECK-NEXT: fence seq_cst
define void @k(ptr %lock, ptr %data) {
  %old = cmpxchg ptr %lock, i32 0, i32 1 monotonic monotonic
  fence seq_cst
  store i32 1, ptr %data
  fence seq_cst
  store i32 2, ptr %data
  fence seq_cst
  %was = atomicrmw xchg ptr %lock, i32 0 monotonic
  store i32 3, ptr %data
  fence seq_cst
  %count = atomicrmw add ptr %lock, i32 1 monotonic
  ret void
}
