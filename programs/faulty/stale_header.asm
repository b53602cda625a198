; Faulty: a device reads a message from a cache line that it loaded before the message came.
;
; TWAIT refreshes only the line of its signal. -D FIXED=1 drops the message's line too.
; Holds on: 2201 3510
.include "cache.inc"
.devices 2
.const FIXED = 0

.in    message   i32[1]
.inout received  i32[1] = 0
.inout posted    i32[1] = 0
.inout listening i32[1] = 0
.inout header    i32[1] = 0
.view  their_header    i32[1] @ header,    device=1
.view  their_posted    i32[1] @ posted,    device=1
.view  their_listening i32[1] @ listening, device=0
.reg   word

IF DEVICE_IDX == 0
    TWAIT      listening, 1
    LD         word, message[0]
    ST         their_header[0], word    ;! stale-cache
    flush_line their_header[0]
    TNOTIFY    their_posted, 1
ELIF DEVICE_IDX == 1
    LD         word, header[0]
    ASSERT     word == 0                ; the mailbox starts empty
    TNOTIFY    their_listening, 1
    TWAIT      posted, 1
.if FIXED
    flush_line header[0]
.endif
    LD         word, header[0]          ;! stale-cache
    ST         received[0], word
ENDIF
