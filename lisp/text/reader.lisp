;;;; The reader for all of the standard syntax. The kernel's reader, which knows the common part,
;;;; is used instead for text that has nothing else in it.

(defvar *read-base* 10 "The radix of the integers that are read.")
(defvar *read-eval* t "Is #. allowed?")
(defvar *read-suppress* nil "Are forms being skipped?")
(defvar *read-default-float-format* 'double-float "Has no effect: every float is a double.")
(defvar *features* (list :lisp-agent :sbcl :common-lisp :ansi-cl :unix :64-bit) "What #+ tests.")
(defvar %*labels* nil "The objects labelled with #n= in the form being read.")
(defvar %*backquotes* 0 "How many backquotes are open.")

(defun %reader-error (in control &rest arguments)
  (error '%simple-reader-error :stream in :format-control control :format-arguments arguments))

(defun %must-take (in what)
  (or (%take in) (error 'end-of-file :stream in :detail (%join "the text ends inside " what))))

(defun read (&optional stream (eof-error-p t) eof-value recursive-p)
  "Read an object, and one blank after it."
  (let ((object (read-preserving-whitespace stream eof-error-p eof-value)) (in (%input stream)))
    (when (and (%peek in) (%blank-p (%peek in)))
      (%take in))
    object))

(defun read-preserving-whitespace (&optional stream (eof-error-p t) eof-value recursive-p)
  "Read an object."
  (let* ((in (%input stream)) (%*labels* nil) (%*backquotes* 0) (object (%read-next in)))
    (cond ((eq object '%end) (%at-end in eof-error-p eof-value))
          (t (%object-only in object)))))

(defun read-from-string (string &optional (eof-error-p t) eof-value
                         &key (start 0) end preserve-whitespace)
  "Read an object from STRING. The second value is the index where reading stopped."
  (let ((in (make-string-input-stream string start end)))
    (values (funcall (if preserve-whitespace 'read-preserving-whitespace 'read)
                     in eof-error-p eof-value)
            (%stream-position in))))

(defun %object-only (in object)
  (cond ((eq object '%close) (%reader-error in "unmatched close parenthesis"))
        ((eq object '%dot) (%reader-error in "a dot is out of place"))
        ((eq object '%end) (%must-take in "a form"))
        (t object)))

(defun %read-object (in)
  (%object-only in (%read-next in)))

(defun %read-next (in)
  "Read an object, or return %CLOSE, %DOT or %END."
  (%set in 2 (%skip-blanks (%stream-text in) (%stream-position in) (%size (%stream-text in))))
  (let* ((char (%take in)) (macro (and %*reader-macros-p* (%reader-macro char))))
    (if macro (%run-reader-macro (car macro) in char) (%read-standard in char))))

(defun %read-standard (in char)
  (case char
    ((nil) '%end)
    (#\( (%read-list in))
    (#\) '%close)
    (#\" (%read-string in))
    (#\' (list 'quote (%read-object in)))
    (#\; (read-line in nil) (%read-next in))
    ((#\` #\,) (%read-backquoted in char))
    (#\# (%read-sharp in))
    (t (%set in 2 (- (%stream-position in) 1))
       (%token-object in (%read-token in)))))

(defun %read-list (in)
  (let ((item nil))
    (%collecting
      (%while (not (eq (setq item (%read-next in)) '%close))
        (cond ((eq item '%end) (%must-take in "a list: a close parenthesis is missing"))
              ((eq item '%dot) (%read-tail in %head %tail))
              (t (%collect item)))))))

(defun %read-tail (in head tail)
  (%set-cdr tail (%read-object in))
  (unless (and (eq (%read-next in) '%close) (not (eq head tail)))
    (%reader-error in "a dot must come just before the last object of a list"))
  (%set in 2 (- (%stream-position in) 1)))

(defun %read-string (in)
  (let ((string (%object t)) (char nil))
    (%while (not (eq (setq char (%must-take in "a string")) #\"))
      (%push (if (eq char #\\) (%must-take in "a string") char) string))
    string))

(defun %read-backquoted (in char)
  (let ((%*backquotes* (+ %*backquotes* (if (eq char #\`) 1 -1))))
    (cond ((eq char #\`) (list '%quasi (%read-object in)))
          ((and (< %*backquotes* 0) (not *read-suppress*))
           (%reader-error in "a comma is not inside a backquote"))
          ((%memq (%peek in) '(#\@ #\.)) (%take in) (list '%splice (%read-object in)))
          (t (list '%unquote (%read-object in))))))

;;; Tokens

(defun %delimiter-p (char)
  (or (not char) (%blank-p char) (%memq char '(#\( #\) #\" #\' #\; #\` #\,))
      (and %*reader-macros-p* (cdr (%reader-macro char)))))

(defun %read-token (in)
  "Return (text escaped-p colon...): the text in upper case, and where its colons are."
  (let ((text (%object t)) (escaped nil) (colons nil))
    (%while (not (%delimiter-p (%peek in)))
      (let ((char (%take in)))
        (cond ((eq char #\\) (setq escaped t) (%push (%must-take in "a symbol") text))
              ((eq char #\|)
               (setq escaped t)
               (%while (not (eq (setq char (%must-take in "a symbol")) #\|))
                 (%push (if (eq char #\\) (%must-take in "a symbol") char) text)))
              (t (when (eq char #\:)
                   (push (%size text) colons))
                 (%push (char-upcase char) text)))))
    (cons text (cons escaped colons))))

(defun %token-object (in token)
  (let ((text (car token)) (escaped (car (cdr token))) (colons (cdr (cdr token))))
    (cond (*read-suppress* nil)
          (colons (%qualified-symbol in text (car (last colons)) (car colons)))
          (escaped (%read-symbol text *package*))
          ((%same-items-p text ".") '%dot)
          ((%parse-number text *read-base*))
          (t (%read-symbol text *package*)))))

(defun %read-symbol (name package)
  (let ((presence (%accessible name package)))
    (if presence (%presence-symbol presence) (%add-symbol name package))))

(defun %qualified-symbol (in text first last)
  (cond ((> (- last first) 1) (%reader-error in "too many colons in ~a" text))
        ((eq first 0) (%intern (%from text last)))
        (t (let* ((package (%package (%slice text 0 first))) (name (%from text (+ last 1))))
             (unless (or (> last first) (%library-package-p package) (%external name package))
               (%reader-error in "The symbol ~a is not external in ~s." name package))
             (%read-symbol name package)))))

(defun %skip-digits (text start radix)
  (%while (and (< start (%size text)) (%digit-weight (%ref text start) radix))
    (setq start (+ start 1)))
  start)

(defun %after-sign (text start)
  (if (and (< start (%size text)) (%memq (%ref text start) '(#\+ #\-))) (+ start 1) start))

(defun %parse-number (text radix)
  "Return the number that TEXT spells, or NIL."
  (let* ((size (%size text)) (start (%after-sign text 0)) (end (%skip-digits text start radix)))
    (cond ((eq start size) nil)
          ((eq end size) (%signed-digits text start end radix))
          ((and (> end start) (eq (%ref text end) #\/))
           (and (< (+ end 1) size) (eq (%skip-digits text (+ end 1) radix) size)
                (/ (%signed-digits text start end radix)
                   (%digits-value text (+ end 1) size radix))))
          ((or (> end start) (eq (%ref text start) #\.)) (%parse-decimal text start size)))))

(defun %signed-digits (text start end radix)
  (* (if (eq (%ref text 0) #\-) -1 1) (%digits-value text start end radix)))

(defun %parse-decimal (text start size)
  (let* ((point (%skip-digits text start 10))
         (end (if (and (< point size) (eq (%ref text point) #\.))
                  (%skip-digits text (+ point 1) 10)
                  point))
         (power (%after-sign text (+ end 1))))
    (cond ((and (eq point start) (<= end (+ point 1))) nil)
          ((and (eq end size) (eq end (+ point 1))) (%signed-digits text start point 10))
          ((eq end size) (%read-float text))
          ((and (%memq (char-upcase (%ref text end)) '(#\E #\D #\F #\S #\L))
                (< power size) (eq (%skip-digits text power 10) size))
           (%read-float (%join (%slice text 0 end) "e" (%from text (+ end 1))))))))

(defun %read-float (text)
  (or (%parse-float text) (%arithmetic-error 'floating-point-overflow 'read text)))

;;; What follows #

(defun %read-sharp (in)
  (let* ((start (%stream-position in))
         (end (%set in 2 (%skip-digits (%stream-text in) start 10)))
         (number (and (> end start) (%digits-value (%stream-text in) start end 10)))
         (char (char-upcase (%must-take in "a form"))))
    (case char
      (#\' (list 'function (%read-object in)))
      (#\\ (%read-character in))
      (#\( (let ((items (%read-list in)))
             (coerce (if number (%pad-list items number) items) 'vector)))
      (#\: (make-symbol (car (%read-token in))))
      (#\| (%skip-comment in) (%read-next in))
      ((#\+ #\-) (%read-conditional in (eq char #\+)))
      (t (%read-rare-sharp in char number)))))

(defun %pad-list (items size)
  (append items (make-list (- size (length items)) :initial-element (car (last items)))))

(defun %read-character (in)
  (let ((first (%must-take in "a character")))
    (if (%delimiter-p (%peek in))
        first
        (let ((name (%join (string first) (car (%read-token in)))))
          (or *read-suppress* (name-char name)
              (%reader-error in "unrecognized character name: ~s" name))))))

(defun %skip-comment (in)
  (let ((char (%must-take in "a comment")))
    (cond ((and (eq char #\|) (eq (%peek in) #\#)) (%take in))
          (t (when (and (eq char #\#) (eq (%peek in) #\|))
               (%take in)
               (%skip-comment in))
             (%skip-comment in)))))

(defun %feature-p (expression)
  (if (consp expression)
      (ecase (%keyword (car expression))
        (:not (not (%feature-p (second expression))))
        (:and (every #'%feature-p (cdr expression)))
        (:or (some #'%feature-p (cdr expression))))
      (and (%memq (%keyword expression) *features*) t)))

(defun %read-conditional (in wanted)
  (unless (eq (%feature-p (let ((*read-suppress* nil)) (%read-object in))) wanted)
    (let ((*read-suppress* t))
      (%read-object in)))
  (%read-next in))

(defun %read-rare-sharp (in char number)
  (case char
    ((#\X #\O #\B #\R)
     (let ((text (car (%read-token in))))
       (or *read-suppress*
           (%parse-number text (case char (#\X 16) (#\O 8) (#\B 2) (t number)))
           (%reader-error in "#~@[~d~]~a~a is not a number" number char text))))
    (#\* (let ((bits (map 'list #'digit-char-p (car (%read-token in)))))
           (coerce (if number (%pad-list bits number) bits) 'bit-vector)))
    (#\# (or *read-suppress*
             (cdr (or (assoc number %*labels*)
                      (%reader-error in "there is no label #~d=" number)))))
    (#\= (let ((stand-in (%temp)))
           (push (cons number stand-in) %*labels*)
           (let ((object (%read-object in)))
             (%set-cdr (assoc number %*labels*) object)
             (%patch object stand-in object (make-hash-table :test 'eq)))))
    ((#\. #\A #\C #\P #\S) (let ((object (%read-object in)))
                             (or *read-suppress* (%construct in char number object))))
    (t (%run-reader-macro (or (car (%reader-macro (list #\# char)))
                              (%reader-error in "the syntax #~a cannot be read" char))
                          in char number))))

(defun %construct (in char rank object)
  (ecase char
    (#\. (if *read-eval* (values (eval object)) (%reader-error in "#. needs *READ-EVAL*")))
    (#\C (apply #'complex object))
    (#\P (pathname object))
    (#\S (apply (%symbol-from "MAKE-" (car object))
                (loop for (key value) on (cdr object) by #'cddr collect (%keyword key)
                      collect value)))
    (#\A (make-array (loop repeat rank
                           for part = object then (and (plusp (length part)) (elt part 0))
                           collect (length part))
                     :initial-contents object))))

(defun %patch (tree old new seen)
  "Put NEW in place of OLD throughout TREE, which may be circular."
  (cond ((eq tree old) new)
        ((or (gethash tree seen) (not (or (consp tree) (simple-vector-p tree)))) tree)
        (t (setf (gethash tree seen) t)
           (if (consp tree)
               (rplacd (rplaca tree (%patch (car tree) old new seen))
                       (%patch (cdr tree) old new seen))
               (map-into tree (lambda (item) (%patch item old new seen)) tree)))))
