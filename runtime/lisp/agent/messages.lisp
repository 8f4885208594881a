;;;; JSON values, as kernel/extras/convert.rs makes them, and messages.
;;;; None is ever changed in place.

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

(defun list-field (value &rest keys)
  (let ((items (apply #'field value keys)))
    (and (simple-vector-p items) (coerce items 'list))))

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
  (list-field message "tool_calls"))

(defun call-form (call)
  (let ((arguments (field call "function" "arguments")))
    (text-field (if (stringp arguments) (parse-json arguments) arguments) "form")))

(defun call-text (call)
  "Return the form of CALL or, if it is to another tool, that tool's name and its arguments."
  (if (equal (call-form call) "")
      (%join (text-field call "function" "name") " " (text-field call "function" "arguments"))
      (call-form call)))

(defun with-arguments (call arguments)
  (with-field call "function" (with-field (field call "function") "arguments" arguments)))

(defun media-p (part)
  "Is PART, of a message's content, a picture or a document?"
  (or (field part "image_url") (field part "file")))

(defun media (message)
  (and (field message "content" 0)
       (loop for part in (list-field message "content") when (media-p part) collect part)))

(defun content-of (text media)
  (if media (coerce (cons `(("type" . "text") ("text" . ,text)) media) 'vector) text))

;;; Text

(defun text-tokens (text)
  "Estimate: three and a half bytes make a token."
  (1+ (floor (* 2 (1+ (%utf-8-size text))) 7)))

(defun tokens (value)
  (text-tokens (%json value nil)))

(defun clip-tokens (text tokens)
  "Cut TEXT so that it takes about TOKENS as a JSON string."
  (loop with wanted = (max tokens 2)
        for limit = (min (length text) (* 4 wanted))
          then (min (1- limit) (floor (* limit wanted) size))
        for size = (tokens (subseq text 0 limit))
        when (<= size wanted) return (%clip text limit)))

(defun blank-text-p (text)
  (not (position-if-not #'%blank-p text)))

(defun one-line (text limit)
  (let* ((start (subseq text 0 (min (length text) (* 4 limit))))
         (line (%joined (%split start '(#\Space #\Newline #\Tab #\Return) t) " ")))
    (if (or (> (length line) limit) (> (length text) (length start)))
        (%join (subseq line 0 (min limit (length line))) " ...")
        line)))
