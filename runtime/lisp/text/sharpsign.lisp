;;;; What the reader does after #. Each function takes the stream, the character that chose it,
;;;; and the number before that or NIL. Under *READ-SUPPRESS* they check nothing.

(defvar *features* (list :lisp-agent :sbcl :common-lisp :ansi-cl :unix :64-bit) "What #+ tests.")

(defun %read-dispatch (in char)
  (let* ((text (%stream-text in))
         (start (%stream-position in))
         (end (setf (%stream-position in) (%skip-digits text start 10)))
         (sub-char (%must-take in "a form"))
         (function (%dispatch-function char sub-char *readtable*)))
    (cond (function
           (funcall function in sub-char (and (> end start) (%digits-value text start end 10))))
          ((and *read-suppress* (not (find sub-char "<)")) (not (%blank-p sub-char))) (values))
          (t (%reader-error in "the syntax ~a~a cannot be read" char sub-char)))))

(defun %read-function (in char number)
  (list 'function (%read-object in)))

(defun %read-character (in char number)
  (let ((name (%join (%make t (%must-take in "a character")) (%token-text in))))
    (cond (*read-suppress* nil)
          ((eq (%size name) 1) (%ref name 0))
          ((name-char name))
          (t (%reader-error in "unrecognized character name: ~s" name)))))

(defun %read-uninterned (in char number)
  (let* ((parts (%token-parts in))
         (text (car parts))
         (names (if (cdr parts) (%token-names parts) (%split-name text (%case-mode text)))))
    (cond (*read-suppress* nil)
          ((cdr names) (%reader-error in "a name after #: cannot have a colon"))
          (t (make-symbol (or (car names) ""))))))

(defun %read-radix (in char number)
  (let ((text (%token-text in))
        (radix (case (char-upcase char) (#\B 2) (#\O 8) (#\X 16) (t number))))
    (unless *read-suppress*
      (let ((value (and radix (<= 2 radix 36) (%parse-number text radix in))))
        (if (rationalp value)
            value
            (%reader-error in "#~@[~d~]~a~a is not a rational number" number char text))))))

;;; Vectors, and what is made from the object that follows

(defun %padded-vector (in items size type)
  "Return a vector of ITEMS, with the last repeated up to SIZE."
  (cond ((not size) (coerce items type))
        ((or (< size (length items)) (and (> size 0) (not items)))
         (%reader-error in "~d element~:p cannot make a vector of ~d" (length items) size))
        (t (replace (make-sequence type size :initial-element (if items (car (last items)) 0))
                    items))))

(defun %read-vector (in char size)
  (let ((items (%read-items in #\))))
    (unless *read-suppress*
      (%padded-vector in items size 'vector))))

(defun %read-bits (in char size)
  (let ((parts (%token-parts in)))
    (cond (*read-suppress* nil)
          ((or (cdr parts) (%scan-past "01" (car parts) 0 (%size (car parts))))
           (%reader-error in "only 0 and 1 can follow #*"))
          (t (%padded-vector in (map 'list #'digit-char-p (car parts)) size 'bit-vector)))))

(defun %read-constructed (in char rank)
  (let ((object (%read-object in)))
    (unless *read-suppress*
      (ecase (char-upcase char)
        (#\. (if *read-eval* (values (eval object)) (%reader-error in "#. needs *READ-EVAL*")))
        (#\A (%array-literal in rank object))
        (#\C (if (typep object '(cons real (cons real null)))
                 (apply #'complex object)
                 (%reader-error in "#C takes a list of two real numbers")))
        (#\P (pathname object))
        (#\S (%structure-literal in object))))))

(defun %array-literal (in rank contents)
  (unless rank
    (%reader-error in "#A needs a rank, as in #2A"))
  (make-array (loop repeat rank
                    for part = contents then (and (plusp (length part)) (elt part 0))
                    unless (typep part 'sequence)
                      do (%reader-error in "#~dA has ~s in place of a sequence" rank part)
                    collect (length part))
              :initial-contents contents))

(defun %structure-literal (in list)
  (let ((constructor (and (consp list) (symbolp (car list)) (%note (car list) '%constructor))))
    (unless (and constructor (evenp (length (cdr list))))
      (%reader-error in "#S takes a structure's name, then slots and values, and not ~s" list))
    (apply constructor (loop for (key value) on (cdr list) by #'cddr
                             collect (intern (string key) :keyword)
                             collect value))))

;;; What is skipped

(defun %read-block-comment (in char number)
  (loop for next = (%must-take in "a comment")
        until (and (eq next #\|) (eq (%peek in) #\#))
        when (and (eq next #\#) (eq (%peek in) #\|))
          do (%read-block-comment in (%take in) nil))
  (%take in)
  (values))

(defun %feature-p (expression)
  (if (consp expression)
      (ecase (%keyword (car expression))
        (:not (destructuring-bind (feature) (cdr expression) (not (%feature-p feature))))
        (:and (every #'%feature-p (cdr expression)))
        (:or (some #'%feature-p (cdr expression))))
      (and (%memq (%check expression symbolp symbol) *features*) t)))

(defun %read-conditional (in char number)
  (let ((test (let ((*read-suppress* nil) (*package* %keyword-package)) (%read-object in))))
    (if (eq (%feature-p test) (eq char #\+))
        (%read-object in)
        (let ((*read-suppress* t))
          (%read-object in)
          (values)))))

;;; Labels

(defun %read-label (in char number)
  (cond (*read-suppress* (values))
        ((or (not number) (assoc number %*labels*))
         (%reader-error in "#~@[~d~]= needs a number that is not yet a label" number))
        (t (let* ((stand-in (%temp))
                  (label (car (push (cons number stand-in) %*labels*)))
                  (object (%read-object in)))
             (when (eq object stand-in)
               (%reader-error in "#~d= labels nothing but itself" number))
             (setf (cdr label) object)
             (%patch object stand-in object (make-hash-table :test 'eq))))))

(defun %read-reference (in char number)
  (unless *read-suppress*
    (cdr (or (assoc number %*labels*) (%reader-error in "there is no label #~@[~d~]=" number)))))

(defun %patch (tree old new seen)
  "Put NEW in place of OLD throughout TREE, which may be circular."
  (cond ((eq tree old) new)
        ((or (gethash tree seen) (not (or (consp tree) (%nests-p tree)))) tree)
        (t (setf (gethash tree seen) t)
           (if (consp tree)
               (rplacd (rplaca tree (%patch (car tree) old new seen))
                       (%patch (cdr tree) old new seen))
               (dotimes (i (%size tree) tree)
                 (setf (%ref tree i) (%patch (%ref tree i) old new seen)))))))
