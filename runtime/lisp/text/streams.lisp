;;;; Streams. Every stream is text in memory. Output is added to a buffer, and offered to a sink if
;;;; there is one. A file is read whole when it is opened, and written by its sink. In a binary
;;;; stream each octet is the character with that code.

(%defrecord stream
  %stream-buffer                        ; NIL unless it is for output
  %stream-text                          ; NIL unless it is for input
  %stream-position                      ; in the text
  %stream-state                         ; T for characters, :OCTETS, :OVERSIZED, or NIL if closed
  %stream-sink                          ; a function of it and NIL, :FINISH, :CLOSE or :ABORT
  %stream-sent                          ; how much of the buffer the sink has had
  %stream-passed                        ; the size of what lies before that, or before the text
  %stream-encoding                      ; see encodings.lisp
  %stream-class
  %stream-target)                       ; its file's name, or the streams that it is made of

(defun %output-stream (buffer)
  (%make 'stream buffer nil 0 t nil 0 0 nil 'string-stream nil))

(defun %input-stream (text start)
  (%make 'stream nil text start t nil 0 0 nil 'string-stream nil))

(defun %classed (stream class target)
  (setf (%stream-class stream) class (%stream-target stream) target)
  stream)

(defun %with-encoding (stream encoding)
  (setf (%stream-encoding stream) encoding
        (%stream-state stream) (if (eq encoding :octets) :octets t))
  stream)

(defvar *standard-output* (%output-stream (%object t)) "Where output goes: into the tool's result.")
(defvar *trace-output* *standard-output* "Where TIME reports.")
(defvar *terminal-io* *standard-output* "The tool's result: a form has no terminal.")
(defvar *query-io* *terminal-io* "The tool's result: a form cannot ask the user.")
(defvar *debug-io* *terminal-io* "The tool's result: there is no debugger.")
(defvar *error-output* (make-broadcast-stream) "Where warnings go: nowhere, unless it is bound.")
(defvar *standard-input* (%input-stream "" 0) "An empty stream. Piped data is in *INPUT*.")

(%deffamily ({name} {used} {field} {output-p})
    ((input-stream-p read %stream-text nil) (output-stream-p written %stream-buffer t))
  (defun {name} (stream)
    "Can STREAM be {used}?"
    (and ({field} (%side stream {output-p})) t)))

(defun open-stream-p (stream)
  "Is STREAM still open?"
  (and (%stream-state (%check stream streamp stream)) t))

(defun interactive-stream-p (stream)
  "Return NIL: no stream has a person at its other end."
  (not (%check stream streamp stream)))

(defun stream-element-type (stream)
  "Return the type of what STREAM carries."
  (if (%binary-p stream) '(unsigned-byte 8) 'character))

(defun %binary-p (stream)
  (and (streamp stream) (eq (%stream-encoding (%side stream nil)) :octets)))

(defun %side (stream output-p)
  "Return the stream that does the reading or the writing for STREAM."
  (let ((target (%stream-target (%check stream streamp stream))))
    (case (%stream-class stream)
      (synonym-stream (%side (symbol-value target) output-p))
      (two-way-stream (%side (if output-p (second target) (first target)) output-p))
      (t stream))))

(defun %usable (stream output-p state)
  (let ((side (%side stream output-p)))
    (cond ((and (eq (%stream-state side) state) (%stream-state stream)
                (if output-p (%stream-buffer side) (%stream-text side)))
           side)
          ((eq (%stream-state side) :oversized) (%file-error side "it is over 24 MiB"))
          (t (error "~s is not an open ~:[binary~;character~] ~:[input~;output~] stream."
                    stream (eq state t) output-p)))))

;; Each read and write comes here, so the usual case makes no call.
(defun %input (designator)
  (cond ((and (eq (%kind designator) 'stream) (%stream-text designator)
              (eq (%stream-state designator) t))
         designator)
        ((and (eq designator t) (input-stream-p *terminal-io*)) (%usable *terminal-io* nil t))
        (t (%usable (if (%memq designator '(nil t)) *standard-input* designator) nil t))))

(defun %output (designator)
  (let ((stream (cond ((not designator) *standard-output*)
                      ((eq designator t) *terminal-io*)
                      (t designator))))
    (if (and (eq (%kind stream) 'stream) (%stream-buffer stream) (eq (%stream-state stream) t))
        stream
        (%usable stream t t))))

(defmacro %writing (designator &body body)
  "Run BODY with OUT bound to the buffer of an output stream."
  `(let* ((%stream (%output ,designator)) (out (%stream-buffer %stream)))
     ,@body
     (when (%stream-sink %stream)
       (funcall (%stream-sink %stream) %stream nil))))

(defun %unsent (stream)
  "Return what has been written to STREAM since its sink last took any."
  (let* ((buffer (%stream-buffer stream))
         (unsent (%from buffer (%stream-sent stream)))
         (kept (min (%size buffer) (+ (%column buffer) 1) 999))) ; enough to know the column by
    (setf (%stream-buffer stream) (%from buffer (- (%size buffer) kept))
          (%stream-sent stream) kept
          (%stream-passed stream) (+ (%stream-passed stream) (%size-in stream unsent)))
    unsent))

(defun %size-in (stream text)
  "Return how far TEXT takes the position of STREAM."
  (if (%memq (%stream-encoding stream) '(:utf-8 :default)) (%utf-8-size text) (%size text)))

(defun %forwarding-stream (function)
  (let ((stream (%output-stream (%object t))))
    (setf (%stream-sink stream) (lambda (stream event) (funcall function (%unsent stream))))
    stream))

(defun %tell-sink (stream event)
  (when (%stream-sink stream)
    (funcall (%stream-sink stream) stream event))
  nil)

(defun finish-output (&optional stream)
  "Send on what has been written to STREAM."
  (%tell-sink (if (%binary-p stream) (%usable stream t :octets) (%output stream)) :finish))

(defun force-output (&optional stream) "Like FINISH-OUTPUT." (finish-output stream))
(defun clear-output (&optional stream) "Return NIL: output cannot be taken back." nil)
(defun clear-input (&optional stream) "Return NIL: no input is typed ahead." nil)

(defun close (stream &key abort)
  "Close STREAM. Unless ABORT is true, what was written is sent on."
  (when (open-stream-p stream)
    (setf (%stream-state stream) nil)
    (%tell-sink stream (if abort :abort :close)))
  t)

(defmacro with-open-stream ((variable stream) &body body)
  "Run BODY with VARIABLE bound to STREAM, and close that: with :ABORT, unless BODY ran to its end."
  (let ((abort (%temp)))
    `(let ((,variable ,stream) (,abort t))
       ,@(%declarations body)
       (unwind-protect (multiple-value-prog1 (progn ,@body) (setq ,abort nil))
         (when ,variable
           (close ,variable :abort ,abort))))))

;;; Streams made of others

(defun make-broadcast-stream (&rest streams)
  "Return a stream that writes to all of STREAMS."
  (%map '%output streams)
  (%classed (%forwarding-stream (lambda (text)
                                  (dolist (stream streams)
                                    (write-string text stream))))
            'broadcast-stream streams))

(defun make-concatenated-stream (&rest streams)
  "Return a stream that reads what STREAMS have left, one after another."
  (let ((texts (mapcar (lambda (stream) (%rest-of (%input stream))) streams)))
    (%classed (%input-stream (%apply '%join texts) 0) 'concatenated-stream streams)))

(defun make-synonym-stream (symbol)
  "Return a stream that stands for whatever stream is the value of SYMBOL."
  (%classed (%output-stream nil) 'synonym-stream (%check symbol symbolp symbol)))

(defun make-two-way-stream (input output)
  "Return a stream that reads from INPUT and writes to OUTPUT."
  (%classed (%output-stream nil) 'two-way-stream
            (list (%check input input-stream-p (satisfies input-stream-p))
                  (%check output output-stream-p (satisfies output-stream-p)))))

(defun %target (stream class)
  (%stream-target (%check-type stream class)))

(defun broadcast-stream-streams (stream) "Return its streams." (%target stream 'broadcast-stream))
(defun synonym-stream-symbol (stream) "Return its symbol." (%target stream 'synonym-stream))

(%deffamily ({side} {part} {uses}) ((input first "reads from") (output second "writes to"))
  (defun two-way-stream-{side}-stream (stream)
    "Return the stream that STREAM {uses}."
    ({part} (%target stream 'two-way-stream))))

;;; String streams

(defun make-string-output-stream (&key element-type)
  "Return a stream that gathers its output in a string."
  (%output-stream (%object t)))

(defun get-output-stream-string (stream)
  "Return what has been written to STREAM, and empty it."
  (prog1 (or (%stream-buffer (%check stream streamp stream)) (%type-error stream 'string-stream))
    (setf (%stream-buffer stream) (%object t))))

(defun %string-filler (string)
  (%forwarding-stream (lambda (text)
                        (map nil (lambda (char) (vector-push-extend char string)) text))))

(defmacro with-output-to-string ((variable &optional string &key element-type) &body body)
  "Run BODY with VARIABLE bound to a stream, and return what it wrote, or add that to STRING."
  (if string
      `(let ((,variable (%string-filler ,string))) ,@body)
      `(let ((%gathered (%output-stream (%object t))))
         (let ((,variable %gathered)) ,@body)
         (%stream-buffer %gathered))))

(defun make-string-input-stream (string &optional (start 0) end)
  "Return a stream that reads STRING."
  (let ((end (%bounds (%check string stringp string) start end)))
    (%input-stream (if (eq end (%size (%data string))) (%data string) (subseq string 0 end))
                   start)))

(defmacro with-input-from-string ((variable string &key (start 0) end index) &body body)
  "Run BODY with VARIABLE bound to a stream that reads STRING."
  `(let ((,variable (make-string-input-stream ,string ,start ,end)))
     ,@(if index
           `((multiple-value-prog1 (progn ,@body) (setf ,index (%stream-position ,variable))))
           body)))

;;; Output

(defun %column (buffer)
  (- (%size buffer) (or (%scan #\Newline buffer (%size buffer) 0) -1) 1))

(defun %fresh-line (out)
  (when (and (> (%size out) 0) (not (eq (%ref out (- (%size out) 1)) #\Newline)))
    (%push #\Newline out)
    t))

(defun write-char (character &optional stream)
  "Write CHARACTER, and return it."
  (%writing stream (%push (%check character characterp character) out))
  character)

(defun write-string (string &optional stream &key (start 0) end)
  "Write STRING, and return it."
  (%check string stringp string)
  (%writing stream (%add out (%part string start end)))
  string)

(defun write-line (string &optional stream &key (start 0) end)
  "Write STRING and a newline, and return STRING."
  (%check string stringp string)
  (%writing stream (%push #\Newline (%add out (%part string start end))))
  string)

(defun write-sequence (sequence stream &key (start 0) end)
  "Write the characters or octets of SEQUENCE, and return it."
  (if (%binary-p stream)
      (%write-bytes (%bytes (subseq sequence start end)) stream)
      (write-string (coerce (subseq sequence start end) 'string) stream))
  sequence)

(defun write-byte (octet stream)
  "Write OCTET to a binary STREAM, and return it."
  (%write-bytes (%bytes (list octet)) stream)
  octet)

(defun %write-bytes (bytes stream)
  (let ((stream (%usable stream t :octets)))
    (%add (%stream-buffer stream) bytes)
    (%tell-sink stream nil)))

(defun terpri (&optional stream)
  "Write a newline."
  (%writing stream (%push #\Newline out))
  nil)

(defun fresh-line (&optional stream)
  "Write a newline, unless a line has just begun."
  (let ((needed nil))
    (%writing stream (setq needed (%fresh-line out)))
    needed))

;;; Input

(defun %peek (in)
  (and (< (%stream-position in) (%size (%stream-text in)))
       (%ref (%stream-text in) (%stream-position in))))

(defun %take (in)
  (let ((position (%stream-position in)))
    (when (< position (%size (%stream-text in)))
      (setf (%stream-position in) (+ position 1))
      (%ref (%stream-text in) position))))

(defun %eat (in text)
  "Skip TEXT if it comes next, and return true if it did."
  (let ((end (min (+ (%stream-position in) (%size text)) (%size (%stream-text in)))))
    (and (%search text (%stream-text in) (%stream-position in) end)
         (setf (%stream-position in) end))))

(defun %at-end (in error-p value)
  (if error-p
      (error 'end-of-file :stream in
                          :detail (and (eq in *standard-input*) (eq (%stream-position in) 0)
                                       "forms have no stdin; piped data is in *INPUT*"))
      value))

(defun read-char (&optional stream (eof-error-p t) eof-value recursive-p)
  "Read a character."
  (or (%take (%input stream)) (%at-end (%input stream) eof-error-p eof-value)))

(defun read-char-no-hang (&rest arguments)
  "Like READ-CHAR, which never waits."
  (%apply 'read-char arguments))

(defun read-byte (stream &optional (eof-error-p t) eof-value)
  "Read an octet from a binary STREAM."
  (let ((byte (%take (%usable stream nil :octets))))
    (if byte (%id byte) (%at-end stream eof-error-p eof-value))))

(defun unread-char (character &optional stream)
  "Put back the CHARACTER that was just read."
  (let ((in (%input stream)))
    (setf (%stream-position in) (%check-natural (- (%stream-position in) 1)))
    nil))

(defun peek-char (&optional type stream (eof-error-p t) eof-value recursive-p)
  "Return the next character, or for a TYPE of T the next that is not blank, without taking it."
  (let ((in (%input stream)))
    (loop for next = (%peek in)
          while (and type next (if (eq type t)
                                   (eq (%type-of-syntax next *readtable*) :blank)
                                   (not (eq next type))))
          do (%take in))
    (or (%peek in) (%at-end in eof-error-p eof-value))))

(defun listen (&optional stream)
  "Is there more to read?"
  (and (%peek (%any-input stream)) t))

(defun %any-input (stream)
  (if (%binary-p stream) (%usable stream nil :octets) (%input stream)))

(defun read-line (&optional stream (eof-error-p t) eof-value recursive-p)
  "Read a line. The second value is true if the input ended before a newline."
  (let* ((in (%input stream)) (text (%stream-text in)) (start (%stream-position in))
         (end (%search %newline text start)))
    (setf (%stream-position in) (if end (+ end 1) (%size text)))
    (cond (end (values (%slice text start end) nil))
          ((< start (%size text)) (values (%from text start) t))
          (t (values (%at-end in eof-error-p eof-value) t)))))

(defconstant %newline (%make t #\Newline))

(defun read-sequence (sequence stream &key (start 0) end)
  "Fill SEQUENCE from STREAM, and return the index of the first element left as it was."
  (let* ((in (%any-input stream))
         (end (min (%bounds sequence start end)
                   (+ start (- (%size (%stream-text in)) (%stream-position in))))))
    (let ((text (%take-until in (+ (%stream-position in) (- end start)))))
      (%replace sequence start end (if (%binary-p in) (map 'vector 'char-code text) text)))
    end))

(defun %rest-of (in)
  (%take-until in (%size (%stream-text in))))

;;; Positions. In a file they count octets.

(defun file-position (stream &optional position)
  "Return how much of STREAM has been read or written, or move to POSITION."
  (let* ((stream (%side stream nil)) (text (%stream-text stream)))
    (cond ((and position text) (setf (%stream-position stream) (%index-at position stream)) t)
          (position (or (eq position :end) (eql position (file-position stream))
                        (%unsupported "Moving in a stream that is only for output")))
          (text (%size-in stream (%slice text 0 (%stream-position stream))))
          (t (%tell-sink stream :measure)
             (+ (%stream-passed stream)
                (%size-in stream (%from (%stream-buffer stream) (%stream-sent stream))))))))

(defun %index-at (position in)
  (let* ((text (%stream-text in)) (size (%size-in in text)))
    (cond ((eq position :start) 0)
          ((or (eq position :end) (>= (%check-natural position) size)) (%size text))
          ((eq size (%size text)) position)
          (t (%size (%decode-lossily (%slice (%encode text) 0 position)))))))
