; Which loops may wait for another thread.
; OPT: --run=print-waits

; CHECK: poll: futile
; CHECK: count: polls
; CHECK: chase: may wait
; CHECK: retry: ends
; CHECK: append: ends
define void @k(ptr %p, i32 %n) {
entry:
  br label %poll
poll:
  %flag = load volatile i32, ptr %p
  %is_set = icmp ne i32 %flag, 0
  br i1 %is_set, label %count, label %poll
count:
  %tries = phi i32 [ 0, %poll ], [ %more, %count ]
  %more = add i32 %tries, 1
  %seen = load volatile i32, ptr %p
  %is_late = icmp sgt i32 %more, %seen
  br i1 %is_late, label %chase, label %count
chase:
  %at = phi ptr [ %p, %count ], [ %next, %chase ]
  %next = load volatile ptr, ptr %at
  %is_last = icmp eq ptr %next, null
  br i1 %is_last, label %retry, label %chase
retry:
  %old = phi i32 [ 0, %chase ], [ %found, %retry ]
  %pair = cmpxchg ptr %p, i32 %old, i32 %n monotonic monotonic
  %found = extractvalue { i32, i1 } %pair, 0
  %swapped = extractvalue { i32, i1 } %pair, 1
  br i1 %swapped, label %append, label %retry
append:
  %i = phi i32 [ 0, %retry ], [ %j, %append ]
  %slot = atomicrmw add ptr %p, i32 1 monotonic
  %place = getelementptr i32, ptr %p, i32 %slot
  store i32 %i, ptr %place
  %j = add i32 %i, 1
  %is_done = icmp eq i32 %j, %n
  br i1 %is_done, label %end, label %append
end:
  ret void
}
