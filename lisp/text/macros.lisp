;;;; Reader macros. A readtable is an object that holds a list of (key function . terminating-p),
;;;; where the key is a character, or a list of # and the character after it.

(defvar *readtable* (%make 'readtable nil) "The reader macros in force.")
(defvar %*reader-macros-p* nil "Has any been set? Until then the reader need not look.")

(defun readtablep (object)
  "Is OBJECT a readtable?"
  (eq (%kind object) 'readtable))

(defun copy-readtable (&optional (from *readtable*))
  "Return a copy of FROM, or for NIL the standard readtable."
  (%make 'readtable (and from (%ref (%check from readtablep readtable) 0))))

(defun %reader-macro (key &optional (readtable *readtable*))
  (cdr (assoc key (%ref readtable 0) :test #'equal)))

(defun %run-reader-macro (function in &rest arguments)
  (let ((values (multiple-value-list (apply function in arguments))))
    (if values (car values) (%read-next in))))

(defun set-macro-character (char function &optional non-terminating-p (readtable *readtable*))
  "Make the reader call FUNCTION on the stream and CHAR when it meets CHAR."
  (push (list* char function (not non-terminating-p)) (%ref readtable 0))
  (setq %*reader-macros-p* t))

(defun get-macro-character (char &optional (readtable *readtable*))
  "Return the function that reads what starts with CHAR, or NIL."
  (or (and readtable (car (%reader-macro char readtable)))
      (and (%memq char '(#\( #\) #\" #\' #\; #\` #\, #\#))
           (lambda (in ignored) (%object-only in (%read-standard in char))))))

(defun set-dispatch-macro-character (sharp char function &optional (readtable *readtable*))
  "Make the reader call FUNCTION on the stream, CHAR and a number or NIL when it meets #CHAR."
  (when (or (not (eq sharp #\#)) (find (char-upcase char) "'(*+-.:=#|ABCOPRSX"))
    (%unsupported (format nil "A reader macro for ~c~c" sharp char)))
  (set-macro-character (list sharp (char-upcase char)) function t readtable))

(defun read-delimited-list (char &optional stream recursive-p)
  "Read objects up to CHAR, and return a list of them."
  (loop with in = (%input stream)
        do (%set in 2 (%skip-comments (%stream-text in) (%stream-position in)))
        until (eq (peek-char nil in) char)
        collect (%read-object in)
        finally (%take in)))
