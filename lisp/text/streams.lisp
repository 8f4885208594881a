;;;; Streams. Every stream is text in memory: an object (buffer text position file sink open-p).
;;;; Output is added to the buffer, and offered to the sink if there is one. Input is taken from
;;;; the text. A file is read whole when it is opened, and written by its sink.

(%defrecord stream
  %stream-buffer
  %stream-text
  %stream-position
  %stream-file
  %stream-sink)

(defun %stream-class (stream)
  (if (%stream-file stream) 'file-stream 'string-stream))

(defun %output-stream (buffer)
  (%make 'stream buffer nil 0 nil nil t))

(defun %input-stream (text start)
  (%make 'stream nil text start nil nil t))

(defvar *standard-output* (%output-stream (%object t)) "Where output goes: into the tool's result.")
(defvar *trace-output* *standard-output* "Where TIME reports.")
(defvar *terminal-io* *standard-output* "The tool's result: a form has no terminal.")
(defvar *query-io* *terminal-io* "The tool's result: a form cannot ask the user.")
(defvar *debug-io* *terminal-io* "The tool's result: there is no debugger.")
(defvar *error-output* (make-broadcast-stream) "Where warnings go: nowhere, unless it is bound.")
(defvar *standard-input* (%input-stream "" 0) "An empty stream. Piped data is in *INPUT*.")

(defun streamp (object)
  "Is OBJECT a stream?"
  (eq (%kind object) 'stream))

(defun input-stream-p (stream)
  "Can STREAM be read?"
  (and (%stream-text (%check stream streamp stream)) t))

(defun output-stream-p (stream)
  "Can STREAM be written?"
  (and (%stream-buffer (%check stream streamp stream)) t))

(defun open-stream-p (stream)
  "Is STREAM still open?"
  (%ref (%check stream streamp stream) 5))

(defun interactive-stream-p (stream)
  "Return NIL: no stream has a person at its other end."
  nil)

(defun stream-element-type (stream)
  "Return the type of what STREAM carries."
  (if (stringp (or (%stream-text stream) "")) 'character '(unsigned-byte 8)))

(defun %usable (stream part what)
  (unless (and (streamp stream) (%ref stream part) (%ref stream 5))
    (error "~s is not an open ~a stream." (%check stream streamp stream) what))
  stream)

(defun %input (designator)
  (%usable (if (symbolp designator) *standard-input* designator) 1 "input"))

(defun %output (designator)
  (%usable (cond ((not designator) *standard-output*) ((eq designator t) *terminal-io*)
                 (t designator))
           0 "output"))

(defmacro %writing (designator &body body)
  "Run BODY with OUT bound to the buffer of an output stream."
  `(let* ((%stream (%output ,designator)) (out (%stream-buffer %stream)))
     ,@body
     (when (%stream-sink %stream)
       (funcall (%stream-sink %stream) %stream nil))))

(defun %unsent (stream)
  "Return what has been written to STREAM since its sink last took any."
  (prog1 (%from (%stream-buffer stream) (%stream-position stream))
    (let ((buffer (%stream-buffer stream)))
      (%set stream 0
            (%from buffer (- (%size buffer) (min (%size buffer) (+ (%column buffer) 1) 999))))
      (%set stream 2 (%size (%stream-buffer stream))))))

(defun %forwarding-stream (function)
  (%make 'stream (%object t) nil 0 nil
         (lambda (stream last-p) (funcall function (%unsent stream))) t))

(defun make-broadcast-stream (&rest streams)
  "Return a stream that writes to all of STREAMS."
  (%forwarding-stream (lambda (text) (dolist (stream streams) (write-string text stream)))))

(defun make-concatenated-stream (&rest streams)
  "Return a stream that reads what STREAMS have left, one after another."
  (%input-stream (%apply '%join (mapcar (lambda (stream) (%rest-of (%input stream))) streams)) 0))

(defun finish-output (&optional stream)
  "Send on what has been written to STREAM."
  (let ((stream (%output stream)))
    (when (%stream-sink stream)
      (funcall (%stream-sink stream) stream t))
    nil))

(defun force-output (&optional stream) "Like FINISH-OUTPUT." (finish-output stream))
(defun clear-output (&optional stream) "Return NIL: output cannot be taken back." nil)
(defun clear-input (&optional stream) "Return NIL: no input is typed ahead." nil)

(defun close (stream &key abort)
  "Close STREAM. Unless ABORT is true, what was written is sent on."
  (when (and (open-stream-p stream) (%stream-buffer stream) (not abort))
    (finish-output stream))
  (%set stream 5 nil)
  t)

(defmacro with-open-stream ((variable stream) &body body)
  "Run BODY with VARIABLE bound to STREAM, and close that afterwards."
  (let ((failed (%temp)))
    `(let ((,variable ,stream) (,failed nil))
       ,@(%declarations body)
       (unwind-protect (handler-bind ((error (lambda (%condition) (setq ,failed t))))
                         (multiple-value-prog1 (progn ,@body) (setq ,failed nil)))
         (when ,variable
           (close ,variable :abort ,failed))))))

;;; String streams

(defun make-string-output-stream (&key element-type)
  "Return a stream that gathers its output in a string."
  (%output-stream (%object t)))

(defun get-output-stream-string (stream)
  "Return what has been written to STREAM, and empty it."
  (prog1 (%stream-buffer (%check stream streamp stream))
    (%set stream 0 (%object t))))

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
  (let ((start (%size buffer)))
    (%while (and (> start 0) (not (eq (%ref buffer (- start 1)) #\Newline)))
      (setq start (- start 1)))
    (- (%size buffer) start)))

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
  (%writing stream
    (%extend out (%data (%check string stringp string)) start (%bounds string start end)))
  string)

(defun write-line (string &optional stream &key (start 0) end)
  "Write STRING and a newline, and return STRING."
  (write-string string stream :start start :end end)
  (terpri stream)
  string)

(defun write-sequence (sequence stream &key (start 0) end)
  "Write the characters of SEQUENCE, and return it."
  (write-string (coerce (subseq sequence start end) 'string) stream)
  sequence)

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
      (%set in 2 (+ position 1))
      (%ref (%stream-text in) position))))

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
  (%check-type (stream-element-type stream) '(not (eql character)))
  (read-char stream eof-error-p eof-value))

(defun unread-char (character &optional stream)
  "Put back the CHARACTER that was just read."
  (let ((in (%input stream)))
    (%set in 2 (%check-natural (- (%stream-position in) 1)))
    nil))

(defun peek-char (&optional type stream (eof-error-p t) eof-value recursive-p)
  "Return the next character, or for a TYPE of T the next that is not blank, without taking it."
  (let ((in (%input stream)))
    (%while (and type (%peek in) (if (eq type t) (%blank-p (%peek in)) (not (eq (%peek in) type))))
      (%take in))
    (or (%peek in) (%at-end in eof-error-p eof-value))))

(defun listen (&optional stream)
  "Is there more to read?"
  (and (%peek (%input stream)) t))

(defun read-line (&optional stream (eof-error-p t) eof-value recursive-p)
  "Read a line. The second value is true if the input ended before a newline."
  (let* ((in (%input stream)) (text (%stream-text in)) (start (%stream-position in))
         (end (%search %newline text start)))
    (%set in 2 (if end (+ end 1) (%size text)))
    (cond (end (values (%slice text start end) nil))
          ((< start (%size text)) (values (%from text start) t))
          (t (values (%at-end in eof-error-p eof-value) t)))))

(defconstant %newline (%make t #\Newline))

(defun read-sequence (sequence stream &key (start 0) end)
  "Fill SEQUENCE from STREAM, and return the index of the first element left as it was."
  (let* ((in (%input stream))
         (end (min (%bounds sequence start end)
                   (+ start (- (%size (%stream-text in)) (%stream-position in))))))
    (%store-range sequence start end (lambda (i) (%take in)))
    end))

(defun %rest-of (in)
  (prog1 (%from (%stream-text in) (%stream-position in))
    (%set in 2 (%size (%stream-text in)))))

(defun file-position (stream &optional position)
  "Return how many characters of an input STREAM have been read, or move to POSITION."
  (let ((size (%size (%stream-text (%input stream)))))
    (if position
        (and (%set stream 2 (case position (:start 0) (:end size) (t (min position size)))) t)
        (%stream-position stream))))
