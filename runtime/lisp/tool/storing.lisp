;;;; Large values. Each has a file of its own, which is written once, and the skills file says just
;;;; (agent:stored "name"). It is in the plain syntax of the kernel's reader, which is much faster.

(defconstant %inline-limit 4000 "The most parts in a value that is written in the skills file.")

(defvar %*stored* nil "The files that the skills file named when it was loaded, each (name text).")
(defvar %*to-store* nil "The files that are yet to be written, in the same form.")

(defun %store-data (data)
  (let ((name (format nil "~d.lisp" (incf %*last-label*))))
    (push (list name (%part-line-ends (%plain-text data))) %*to-store*)
    `(agent:stored ,name)))

(defun %stored-data (name)
  (let ((text (or (second (assoc name %*stored* :test #'equal))
                  (error "The file ~a, which held the value, is missing." name))))
    (or (%read text) (with-standard-io-syntax (values (read-from-string text))))))

(defun %stored-form-p (form)
  (typep form '(cons (eql agent:restore) (cons (cons t (cons (cons (eql agent:stored))))))))

(defun %plain-text (data)
  (let ((out (%object t)) (texts (%new-table 'eql)))
    (labels ((put (it)
               (cond ((consp it) (put-list it))
                     ((or (%fixnump it) (floatp it)) (%add out (%digits it)))
                     ((stringp it) (%print-quoted it #\" out))
                     ((simple-vector-p it) (put-list (cons 'agent:vector (%listed it))))
                     (t (%add out (or (gethash it texts) (%puthash it texts (%atom-text it)))))))
             (put-list (list)
               (%push #\( out)
               (put (pop list))
               (%while list
                 (%add out (if (consp list) " " " . "))
                 (put (if (consp list) (pop list) (shiftf list nil))))
               (%push #\) out)))
      (%add (put data) %newline))))

(defun %atom-text (atom)
  (let ((plain (and (symbolp atom) (string-downcase (%name atom)))))
    (if (and plain (not (%needs-bars-p (string atom))) (eq (%read (%join plain " ")) atom))
        plain
        (format nil "(agent:call read-from-string ~s)" (%source-text atom)))))
