;;;; What the files of this folder share. They run in the agent's own image, which the model's code
;;;; cannot reach or even see, and hold only what the original lacks. Rust calls the functions whose
;;;; names start with AGENT- (kernel/policy.rs), and they call Rust through %SERVICE
;;;; (kernel/services.rs). Any other name with a % is one of the library's own helpers.

(%defprimitive %service (name &rest arguments))
(%defprimitive %json (value indented-p))
(%defprimitive %json-object-p (text))   ; strictly, as a server would judge it

(defvar *settings* (%service "settings"))

(defun setting (name)
  (field *settings* name))

(defun command-p (&rest names)
  (member (setting "command") names :test #'equal))

(defun beside (memory ending)
  "Return the name of a file that goes with the file MEMORY, if that is not NIL."
  (and memory
       (%join (if (%ends-with-p ".json" memory) (subseq memory 0 (- (length memory) 5)) memory)
              ending)))

(defun memory-file ()
  "Return the name of the memory, or NIL if nothing is to be kept."
  (and (not (setting "--once")) (setting "memory")))

(defmacro with-lock (&body body)
  `(%service "locked" (lambda () ,@body)))

;;; JSON values, as kernel/json.rs makes them. None is ever changed in place.

(defun field (value &rest keys)
  "Follow KEYS, names or indexes, into VALUE. What is missing, null or false is NIL."
  (dolist (key keys (if (or (eq value :null) (eq value :false)) nil value))
    (setf value (if (integerp key)
                    (and (simple-vector-p value) (< key (length value)) (svref value key))
                    (and (consp value)
                         (loop for entry in value
                               when (equal (car entry) key) return (cdr entry)))))))

(defun text-field (value &rest keys)
  (let ((text (apply #'field value keys)))
    (if (stringp text) text "")))

(defun without (object &rest keys)
  (and (consp object)
       (loop for entry in object unless (%one-of-p (car entry) keys) collect entry)))

(defun with-field (object key value)
  (acons key value (without object key)))

(defun parse-json (text)
  "Return the value that is all of TEXT, or NIL. This forgives more than the kernel's parser does."
  (ignore-errors (shasht:read-json* :stream text :single-value t
                                    :object-format :alist :false-value :false)))

;;; Messages

(defun message (role content)
  (list (cons "role" role) (cons "content" content)))

(defun role-p (role message)
  (string-equal (%trim-blanks (text-field message "role")) role))

(defun content-text (message)
  "Return the text of MESSAGE, whose content may be a string or an array of parts."
  (let ((content (field message "content")))
    (if (simple-vector-p content)
        (%joined (map 'list (lambda (part) (if (stringp part) part (text-field part "text")))
                      content)
                 "")
        (text-field message "content"))))

(defun calls (message)
  (and (field message "tool_calls" 0) (coerce (field message "tool_calls") 'list)))

(defun call-form (call)
  (let ((arguments (field call "function" "arguments")))
    (text-field (if (stringp arguments) (parse-json arguments) arguments) "form")))

(defun with-arguments (call arguments)
  (with-field call "function" (with-field (field call "function") "arguments" arguments)))

(defun blank-text-p (text)
  (not (position-if-not #'%blank-p text)))

(defun one-line (text limit)
  (let* ((start (subseq text 0 (min (length text) (* 4 limit))))
         (line (%joined (%split start '(#\Space #\Newline #\Tab #\Return) t) " ")))
    (if (or (> (length line) limit) (> (length text) (length start)))
        (%join (subseq line 0 (min limit (length line))) " ...")
        line)))

;;; Failing, and telling the user

(defun fail (kind control &rest arguments)
  "End the turn. KIND is one of those in kernel/failure.rs."
  (%throw '%unhandled (list kind (format nil "~?" control arguments))))

(defmacro failure-of (&body body)
  "Run BODY, and return NIL, or (kind words) if it fails."
  `(let ((failure (%catch '%unhandled (progn ,@body nil))))
     (if (stringp failure) (list :fatal failure) failure)))

(defun tell-user (control &rest arguments)
  (%service "tell" (format nil "~?~%" control arguments))
  t)

(defun notice (control &rest arguments)
  (tell-user "lisp-agent: ~?" control arguments))
