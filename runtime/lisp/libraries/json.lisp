;;;; JSON, with Shasht's conventions: an object is an EQUAL hash table, which keeps its order, an
;;;; array is a vector, and true, false and null are T, NIL and :NULL.

(defvar shasht:*read-default-object-format* :hash-table "Or :ALIST, or :PLIST.")
(defvar shasht:*read-default-array-format* :vector "Or :LIST.")
(defvar shasht:*read-default-true-value* t "What true is read as.")
(defvar shasht:*read-default-false-value* nil "What false is read as.")
(defvar shasht:*read-default-null-value* :null "What null is read as.")
(defvar shasht:*write-alist-as-object* nil "Is an association list written as an object?")
(defvar shasht:*write-plist-as-object* nil "Is a property list written as an object?")

(define-condition shasht:shasht-parse-error (simple-condition parse-error) ())
(define-condition shasht:shasht-invalid-char (shasht:shasht-parse-error) ())

;;; Reading. The loop is in machine/shasht.rs, which calls %JSON-FAULT and %JSON-TOKEN.

(defun %json-fault (in position expected &optional advice)
  (setf (%stream-position in) position)
  (%fail 'shasht:shasht-invalid-char "Invalid JSON at character ~d: expected ~a, found ~s.~@[ ~?~]"
         position expected (%must-take in "JSON") advice nil))

(defconstant %several-values
    "Read several values, as in JSON Lines, from a stream: (with-input-from-string (in text) ~
     (loop while (peek-char t in nil) collect (shasht:read-json in)))")

(defconstant %json-delimiters (%join ",:[]{}\"" %blanks))

(defun %json-token (in start)
  "Return the word or number at START, and the position after it."
  (let* ((text (%stream-text in))
         (end (or (%scan %json-delimiters text start (%size text)) (%size text)))
         (word (%slice text start end)))
    (cond ((equal word "null") (cons shasht:*read-default-null-value* end))
          ((equal word "true") (cons shasht:*read-default-true-value* end))
          ((equal word "false") (cons shasht:*read-default-false-value* end))
          ((and (%starts-with-p "0" word) (> (%skip-digits word 0 10) 1))
           (%json-fault in start "a value"))
          (t (cons (or (%parse-number word 10) (%json-fault in start "a value")) end)))))

(defun %json-value (in)
  (let ((read (%read-json in (%stream-text in) (%stream-position in)))) ; (value . end)
    (setf (%stream-position in) (cdr read))
    (if (and (eq shasht:*read-default-object-format* :hash-table)
             (eq shasht:*read-default-array-format* :vector))
        (car read)
        (%json-in-format (car read)))))

(defun %json-in-format (value)
  "Return VALUE with lists in place of its tables and vectors, as far as the variables ask."
  (cond ((hash-table-p value)
         (%do-entries (index value)
           (setf (%entry-value value index) (%json-in-format (%entry-value value index))))
         (case shasht:*read-default-object-format*
           (:alist (%entries value))
           (:plist (alexandria:alist-plist (%entries value)))
           (t value)))
        ((simple-vector-p value)
         (map (if (eq shasht:*read-default-array-format* :list) 'list 'vector)
              #'%json-in-format value))
        (t value)))

(defun shasht:read-json (&optional source (eof-error-p t) eof-value single-value-p)
  "Read the next JSON value from a stream, or the only one from a string."
  (let ((in (if (stringp source) (%input-stream (%simple source) 0) (%input source))))
    (when (eq (%peek in) (code-char 65279))
      (%take in))
    (if (or eof-error-p (peek-char t in nil))
        (prog1 (%json-value in)
          (when (and (or single-value-p (stringp source)) (peek-char t in nil))
            (%json-fault in (%stream-position in) "the end" %several-values)))
        eof-value)))

(defun shasht:read-json* (&key stream (eof-error t) eof-value single-value
                            (object-format shasht:*read-default-object-format*)
                            (array-format shasht:*read-default-array-format*)
                            (true-value shasht:*read-default-true-value*)
                            (false-value shasht:*read-default-false-value*)
                            (null-value shasht:*read-default-null-value*))
  "Like READ-JSON, with keywords for the formats."
  (let ((shasht:*read-default-object-format* object-format)
        (shasht:*read-default-array-format* array-format)
        (shasht:*read-default-true-value* true-value)
        (shasht:*read-default-false-value* false-value)
        (shasht:*read-default-null-value* null-value))
    (shasht:read-json stream eof-error eof-value single-value)))

;;; Writing. INDENT is NIL for one line, or else what starts each new line.

(defconstant %json-escaped (%join "\"\\" (coerce (loop for code below 32 collect (code-char code))
                                                 'string)))

(defun %json-quote (text out)
  (let ((start 0) (end nil))
    (%push #\" out)
    (%while (setq end (%scan %json-escaped text start (%size text)))
      (%push #\\ (%extend out text start end))
      (case (%ref text end)
        ((#\" #\\) (%push (%ref text end) out))
        (#\Newline (%push #\n out))
        (#\Tab (%push #\t out))
        (#\Return (%push #\r out))
        (t (%add (%push #\u out) (%small-digits (%id (%ref text end)) 16 4))))
      (setq start (+ end 1)))
    (%extend out text start (%size text))
    (%push #\" out)))

(defun %json-group (opener items out indent)
  "Write ITEMS after OPENER, a bracket or a brace. In braces, each is a key and its value."
  (let ((inner (and indent (%join indent "  "))))
    (%push opener out)
    (%while items                       ; a hot path
      (when inner
        (%add out inner))
      (if (eq opener #\{)
          (let ((key (car (car items))))
            (%json-quote (cond ((eq (%kind key) t) key)
                               ((numberp key) (%text-of key nil))
                               (t (%simple (string key))))
                         out)
            (%json-write (cdr (car items)) (%add out (if indent ": " ":")) inner))
          (%json-write (car items) out inner))
      (cond ((setq items (cdr items)) (%push #\, out))
            (indent (%add out indent))))
    (%push (if (eq opener #\{) #\} #\]) out)))

(defun %json-write (value out indent)
  "Add VALUE to the string OUT."
  (cond ((eq (%kind value) t) (%json-quote value out))
        ((%fixnump value) (%add out (%digits value)))
        ((hash-table-p value) (%json-group #\{ (%entries value) out indent))
        ((stringp value) (%json-quote (%simple value) out))
        ((integerp value) (%add out (%integer-text value 10)))
        ((realp value) (%add out (%json-decimal (float value))))
        ((vectorp value) (%json-group #\[ (%listed value) out indent))
        ((consp value) (%json-write-list value out indent))
        ((%memq value '(t :true)) (%add out "true"))
        ((%memq value '(nil :false)) (%add out "false"))
        ((eq value :null) (%add out "null"))
        ((eq value :empty-array) (%add out "[]"))
        ((eq value :empty-object) (%add out "{}"))
        ((or (symbolp value) (characterp value)) (%json-quote (string value) out))
        ((pathnamep value) (%json-quote (namestring value) out))
        ((%instance-p value)
         (%json-group #\{ (mapcar (lambda (name) (cons name (slot-value value name)))
                                  (%slot-names value))
                      out indent))
        (t (error "~s cannot be written as JSON." value))))

(defun %json-decimal (float)
  "Lisp gives an exponent to sizes, such as those of times and rates, that JSON writes in full."
  (if (or (<= 1e-10 (abs float) 1e-3) (<= 1e7 (abs float) 1e21))
      (format nil "~f" float)
      (%float-text float)))

(defun %json-write-list (list out indent)
  (flet ((entry-p (entry) (and (consp entry) (typep (car entry) '(or string symbol)))))
    (cond ((cdr (last list))
           (error "~s cannot be written as JSON. For an object, use (:object-alist ...)." list))
          ((eq (car list) :object-alist) (%json-group #\{ (cdr list) out indent))
          ((eq (car list) :object-plist)
           (%json-group #\{ (alexandria:plist-alist (cdr list)) out indent))
          ((and shasht:*write-alist-as-object* (every #'entry-p list))
           (%json-group #\{ list out indent))
          ((and shasht:*write-plist-as-object* (evenp (length list))
                (every #'entry-p (alexandria:plist-alist list)))
           (%json-group #\{ (alexandria:plist-alist list) out indent))
          (t (%json-group #\[ (if (eq (car list) :array) (cdr list) list) out indent)))))

;; In SBCL, where Shasht's users come from, *PRINT-PRETTY* is true until they bind it.
(defvar %*pretty-chosen* nil "Is *PRINT-PRETTY* bound? %BIND-SPECIAL binds this along with it.")

(defun shasht:write-json (value &optional (stream t))
  "Print VALUE as JSON and return it, or with a STREAM of NIL return the text. It is indented,
unless *PRINT-PRETTY* is bound to NIL."
  (shasht:write-json* value :stream stream))

(defun shasht:write-json* (value &key (stream t) (pretty (or *print-pretty* (not %*pretty-chosen*)))
                                   (alist-as-object shasht:*write-alist-as-object*)
                                   (plist-as-object shasht:*write-plist-as-object*))
  "Like WRITE-JSON, with keywords for the format."
  (let* ((shasht:*write-alist-as-object* alist-as-object)
         (shasht:*write-plist-as-object* plist-as-object)
         (text (%json-write value (%object t) (and pretty %newline))))
    (cond (stream (write-string text (if (eq stream t) *standard-output* stream)) value)
          (t text))))
