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

;;; Reading

(defun %json-peek (in)
  (%set in 2 (%skip-blanks (%stream-text in) (%stream-position in) (%size (%stream-text in))))
  (or (%peek in) (%must-take in "JSON")))

(defun %json-fault (in what)
  (error 'shasht:shasht-invalid-char
         :format-control "Invalid JSON at character ~d: expected ~a, found ~s."
         :format-arguments (list (%stream-position in) what (%peek in))))

(defun %json-expect (in char)
  (if (eq (%json-peek in) char) (%take in) (%json-fault in (string char))))

(defun %json-items (in closer reader)
  (%take in)
  (%collecting
    (unless (eq (%json-peek in) closer)
      (%while (progn (%collect (funcall reader)) (eq (%json-peek in) #\,))
        (%take in)))
    (%json-expect in closer)))

(defun %json-value (in room)
  "Read a value that nests at most ROOM deep."
  (let ((char (%json-peek in)))
    (cond ((eq char #\") (%json-string in))
          ((< room 0) (%json-fault in "less nesting"))
          ((eq char #\{)
           (%json-object (%json-items in #\} (lambda ()
                                               (let ((key (%json-string in)))
                                                 (%json-expect in #\:)
                                                 (cons key (%json-value in (- room 1))))))))
          ((eq char #\[) (let ((items (%json-items in #\] (lambda () (%json-value in (- room 1))))))
                           (if (eq shasht:*read-default-array-format* :list)
                               items
                               (%list-to-object nil items))))
          (t (%json-word in)))))

(defun %json-object (alist)
  (cond ((eq shasht:*read-default-object-format* :alist) alist)
        ((eq shasht:*read-default-object-format* :plist)
         (mapcan (lambda (entry) (list (car entry) (cdr entry))) alist))
        (t (%fill-table (%new-table 'equal) alist))))

(defun %json-word (in)
  (let ((start (%stream-position in)))
    (%while (and (%peek in) (or (%digit-weight (%peek in) 36) (%memq (%peek in) '(#\- #\+ #\.))))
      (%take in))
    (let ((word (%slice (%stream-text in) start (%stream-position in))))
      (cond ((%same-items-p word "null") shasht:*read-default-null-value*)
            ((%same-items-p word "true") shasht:*read-default-true-value*)
            ((%same-items-p word "false") shasht:*read-default-false-value*)
            ((%parse-number word 10))
            (t (%set in 2 start) (%json-fault in "a value"))))))

(defun %json-string (in)
  (%json-expect in #\")
  (let* ((string (%object t)) (text (%stream-text in)) (end (%size text)) (open t))
    (%while open
      (let* ((start (%stream-position in)) (i start))
        (%while (cond ((eq i end) nil) ((eq (%ref text i) #\") nil)
                      (t (not (eq (%ref text i) #\\))))
          (setq i (+ i 1)))
        (%extend string text start (%set in 2 i))
        (if (eq (%must-take in "a JSON string") #\\)
            (%push (%json-escape in) string)
            (setq open nil))))
    string))

(defun %json-escape (in)
  (let ((char (%must-take in "a JSON string")))
    (case char
      (#\n #\Newline) (#\t (code-char 9)) (#\r (code-char 13)) (#\b (code-char 8))
      (#\f (code-char 12))
      ((#\" #\\ #\/) char)
      (#\u (%json-code-point in))
      (t (%json-fault in "an escape")))))

(defun %json-hex (in)
  (let ((code 0))
    (dotimes (i 4 code)
      (setq code (+ (* code 16) (or (%digit-weight (%must-take in "a JSON string") 16)
                                    (%json-fault in "four hex digits")))))))

(defun %json-code-point (in)
  "Read what follows a backslash and a u. Half a surrogate pair is the replacement character."
  (let* ((code (%json-hex in))
         (after (%stream-position in))
         (low (and (<= 55296 code 56319) (eq (%take in) #\\) (eq (%take in) #\u) (%json-hex in))))
    (cond ((and low (<= 56320 low 57343))
           (code-char (+ 65536 (* (- code 55296) 1024) (- low 56320))))
          (t (%set in 2 after)
             (code-char (if (<= 55296 code 57343) 65533 code))))))

(defun shasht:read-json (&optional source (eof-error-p t) eof-value single-value-p)
  "Read one JSON value from a string or a stream."
  (let ((in (if (stringp source) (make-string-input-stream source) (%input source))))
    (when (eq (%peek in) (code-char 65279))
      (%take in))
    (if (or eof-error-p (peek-char t in nil))
        (prog1 (%json-value in 1000)
          (when (and single-value-p (peek-char t in nil))
            (%json-fault in "the end")))
        eof-value)))

(defun shasht:read-json* (&key stream (eof-error t) eof-value single-value
                            ((:object-format shasht:*read-default-object-format*) :hash-table)
                            ((:array-format shasht:*read-default-array-format*) :vector)
                            ((:true-value shasht:*read-default-true-value*) t)
                            ((:false-value shasht:*read-default-false-value*) nil)
                            ((:null-value shasht:*read-default-null-value*) :null))
  "Like READ-JSON, with keywords for the formats."
  (shasht:read-json stream eof-error eof-value single-value))

;;; Writing

(defun %json-quote (text out)
  (let ((start 0) (i -1) (size (%size text)))
    (%push #\" out)
    (%while (< (setq i (+ i 1)) size)
      (let ((code (%id (%ref text i))))
        (when (if (< code 35) (or (< code 32) (eq code 34)) (eq code 92))
          (%extend out text start i)
          (%push #\\ out)
          (setq start (+ i 1))
          (cond ((> code 32) (%push (%ref text i) out))
                ((<= 9 code 10) (%push (if (eq code 9) #\t #\n) out))
                (t (%add (%add out "u") (%small-digits code 16 4)))))))
    (%extend out text start size)
    (%push #\" out)))

(defun %json-group (opener closer items out indent writer)
  (let ((inner (and indent (%join indent "  "))))
    (%add out opener)
    (%while items
      (funcall writer (pop items) (if inner (%add out inner) out) inner)
      (cond (items (%add out ","))
            (indent (%add out indent))))
    (%add out closer)))

(defun %json-entries (alist out indent)
  (%json-group "{" "}" alist out indent
               (lambda (entry out indent)
                 (%json-quote (if (numberp (car entry))
                                  (%text-of (car entry) nil)
                                  (string (car entry)))
                              out)
                 (%json-write (cdr entry) (%add out (if indent ": " ":")) indent))))

(defun %json-write (value out indent)
  "Add VALUE to the string OUT. INDENT is NIL for one line, or else what starts each new line."
  (cond ((stringp value) (%json-quote (%simple value) out))
        ((integerp value) (%add out (%integer-text value 10)))
        ((realp value) (%add out (%float-text (float value))))
        ((hash-table-p value) (%json-entries (%entries value) out indent))
        ((vectorp value) (%json-group "[" "]" (%listed value) out indent '%json-write))
        ((consp value) (%json-write-list value out indent))
        ((%memq value '(t :true)) (%add out "true"))
        ((%memq value '(nil :false)) (%add out "false"))
        ((eq value :null) (%add out "null"))
        ((eq value :empty-array) (%add out "[]"))
        ((eq value :empty-object) (%add out "{}"))
        ((or (symbolp value) (characterp value)) (%json-quote (string value) out))
        ((pathnamep value) (%json-quote (namestring value) out))
        ((%instance-p value)
         (%json-entries (mapcar (lambda (name) (cons name (slot-value value name)))
                                (%slot-names value))
                        out indent))
        (t (error "~s cannot be written as JSON." value))))

(defun %json-write-list (list out indent)
  (flet ((pairs (plist) (%collecting (%while plist (%collect (cons (pop plist) (pop plist)))))))
    (cond ((eq (car list) :object-alist) (%json-entries (cdr list) out indent))
          ((eq (car list) :object-plist) (%json-entries (pairs (cdr list)) out indent))
          ((cdr (last list))
           (error "~s cannot be written as JSON. For an object, use (:object-alist ...)." list))
          ((and shasht:*write-alist-as-object*
                (every (lambda (it) (and (consp it) (typep (car it) '(or string symbol)))) list))
           (%json-entries list out indent))
          ((and shasht:*write-plist-as-object* (evenp (length list))
                (every (lambda (it) (typep (car it) '(or string symbol))) (pairs list)))
           (%json-entries (pairs list) out indent))
          (t (%json-group "[" "]" (if (eq (car list) :array) (cdr list) list) out indent
                          '%json-write)))))

(defun %json-text (value)
  (%json-write value (%object t) nil))

(defun shasht:write-json (value &optional (stream t))
  "Print VALUE as indented JSON and return it, or with a STREAM of NIL return the text."
  (shasht:write-json* value :stream stream))

(defun shasht:write-json* (value &key (stream t) (pretty t)
                                   ((:alist-as-object shasht:*write-alist-as-object*)
                                    shasht:*write-alist-as-object*)
                                   ((:plist-as-object shasht:*write-plist-as-object*)
                                    shasht:*write-plist-as-object*))
  "Like WRITE-JSON, with keywords for the format."
  (let ((text (%json-write value (%object t) (and pretty %newline))))
    (if stream (progn (format stream "~a" text) value) text)))
