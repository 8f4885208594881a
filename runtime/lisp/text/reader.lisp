;;;; The whole of Common Lisp's reader. Each character either starts a token (tokens.lisp) or has a
;;;; function in the readtable, which returns an object or no values. Those for # are in
;;;; sharpsign.lisp, and the others are here. Inside %READING, the reader in main.rs goes first.

(defvar *read-base* 10 "The radix of the integers that are read.")
(defvar *read-eval* t "Is #. allowed?")
(defvar *read-suppress* nil "Are forms being skipped?")
(defvar *read-default-float-format* 'double-float "Has no effect: every float is a double.")
(defvar %*labels* nil "The objects labelled with #n= in the form being read.")
(defvar %*backquotes* 0 "How many backquotes are open.")
(defvar %*offered* nil "The stream whose forms are offered to the reader in main.rs.")
(defvar %*call-text* nil "The source of the tool call in progress.")
(defvar %*lost-escapes* nil "What had a backslash that it did not need, in a string of that text.")

;; What %READ-NEXT returns when it finds no object. No text can be read as one of them.
(defconstant %end-mark (%temp))
(defconstant %close-mark (%temp))
(defconstant %dot-mark (%temp))

(defun %reader-error (in control &rest arguments)
  (error '%simple-reader-error :stream in :format-control control :format-arguments arguments))

(defun %must-take (in what)
  (or (%take in) (error 'end-of-file :stream in :detail (%join "the text ends inside " what))))

(defun %take-before (set in)
  "Take the characters before the next one that is in SET."
  (let* ((text (%stream-text in)) (start (%stream-position in)) (size (%size text)))
    (%slice text start (setf (%stream-position in) (or (%scan set text start size) size)))))

(defun read (&optional stream (eof-error-p t) eof-value recursive-p)
  "Read an object, and one blank after it."
  (let ((object (read-preserving-whitespace stream eof-error-p eof-value recursive-p))
        (in (%input stream)))
    (when (and (not recursive-p) (eq (%type-of-syntax (%peek in) *readtable*) :blank))
      (%take in))
    object))

(defun read-preserving-whitespace (&optional stream (eof-error-p t) eof-value recursive-p)
  "Read an object. RECURSIVE-P says that it is part of another, whose labels it shares."
  (let* ((in (%input stream))
         (object (if recursive-p (%read-next in nil) (let ((%*labels* nil)) (%read-next in nil)))))
    (cond ((eq object %end-mark) (%at-end in (or eof-error-p recursive-p) eof-value))
          (*read-suppress* nil)
          (t (%object-only in object)))))

(defun read-from-string (string &optional (eof-error-p t) eof-value
                         &key (start 0) end preserve-whitespace)
  "Read an object from STRING. The second value is the index where reading stopped."
  (flet ((read-from (in)
           (values (funcall (if preserve-whitespace 'read-preserving-whitespace 'read)
                            in eof-error-p eof-value)
                   (%stream-position in))))
    (if (or end (not (eq start 0)) (not (eq (%kind string) t)))
        (read-from (make-string-input-stream string start end))
        ;; Many programs parse the numbers in a table this way, and a number needs no stream.
        (let ((number (and (%standard-syntax-p) (not *read-suppress*)
                           (%plain-token-number string))))
          (if number
              (values number (%size string))
              (%reading string #'read-from))))))

(defun read-delimited-list (char &optional stream recursive-p)
  "Read objects up to CHAR, and return a list of them."
  (let* ((in (%input stream))
         (items (if recursive-p
                    (%read-items in char)
                    (let ((%*labels* nil)) (%read-items in char)))))
    (and (not *read-suppress*) items)))

(defun %read-items (in closer)
  (loop for item = (%read-next in closer)
        until (eq item %close-mark)
        collect (%object-only in item)))

(defun %object-only (in object)
  (cond ((eq object %dot-mark) (%reader-error in "a dot is out of place"))
        ((eq object %end-mark) (%must-take in "a form"))
        (t object)))

(defun %read-object (in)
  (%object-only in (%read-next in nil)))

(defun %reading (text function)
  "Call FUNCTION on a stream of TEXT, whose common syntax main.rs reads. It may have to give up
half way and leave the form to us, so it is not given text where that could run a #. twice."
  (let* ((in (%input-stream text 0))
         (%*offered* (and (not (%search "#." text 0)) in)))
    (%with-source in text (lambda () (funcall function in)))))

(defun %read-next (in closer)
  "Read an object, or return the mark for the end of the text, a lone dot or the character CLOSER."
  (if (and (eq in %*offered*) (%standard-syntax-p)
           (not (%memq (%peek-past-blanks in) '(nil #\) #\; #\.))))
      (let* ((start (%stream-position in)) (labels %*labels*) (found (%read-form in start)))
        (setf (%stream-position in) (if found (cdr found) start))
        (if found
            (car found)
            (let ((%*offered* nil))
              (setq %*labels* labels)
              (%read-here in closer))))
      (%read-here in closer)))

(defun %standard-syntax-p ()
  (and (eq *read-base* 10) (not (%readtable-changed-p *readtable*))))

(defun %peek-past-blanks (in)
  (let* ((text (%stream-text in))
         (start (%scan-past (%readtable-blanks *readtable*) text (%stream-position in)
                            (%size text))))
    (and start (%ref text start))))

(defun %read-at (in start)
  "Read what main.rs has handed over. Return the object and where it ends, or NIL if there is none.
Whether a ,@ is in its place depends on the list around it, so that is left to %READ-TAIL."
  (setf (%stream-position in) start)
  (let ((object (%read-here in #\))))
    (and (not (%memq object (list %end-mark %close-mark %dot-mark)))
         (not (and (eq (%first-atom object) '%splice) (%after-dot-p (%stream-text in) start)))
         (list object (%stream-position in)))))

(defun %after-dot-p (text start)
  (eq (%ref text (%scan-past (%readtable-blanks *readtable*) text start 0)) #\.))

(defun %read-here (in closer)
  "Like %READ-NEXT, but do not offer this object to main.rs."
  (let* ((text (%stream-text in))
         (size (%size text))
         (start (%scan-past (%readtable-blanks *readtable*) text (%stream-position in) size))
         (char (and start (%ref text start)))
         (syntax (%syntax char *readtable*))
         (function (and syntax (%syntax-function syntax))))
    (setf (%stream-position in) (or start size))
    (cond ((not char) %end-mark)
          ((eq char closer) (%take in) %close-mark)
          (function (let ((values (multiple-value-list (funcall function in (%take in)))))
                      (if values (car values) (%read-next in closer))))
          (t (%read-token in)))))

;;; The standard macro characters

(defun %read-list (in char)
  (let ((item nil))
    (%collecting
      (%while (not (eq (setq item (%read-next in #\))) %close-mark))
        (cond ((eq item %end-mark) (%must-take in "a list: a close parenthesis is missing"))
              ((eq item %dot-mark) (%set-cdr %tail (%read-tail in (cdr %head))))
              (t (%collect item)))))))

(defun %read-tail (in items)
  "Read what follows the dot after ITEMS, and leave the close parenthesis."
  (let ((tail (%read-items in #\))))
    (unless (and items tail (not (cdr tail)))
      (%reader-error in "a dot must come just before the last object of a list"))
    (%refuse-splice in (car tail) "a dot")
    (unread-char #\) in)
    (car tail)))

(defun %read-close (in char)
  (%reader-error in "unmatched close parenthesis"))

(defun %read-string (in quote)
  (let* ((stops (%join (%make t quote) (%readtable-escapes *readtable*)))
         (string (%take-before stops in)))
    (%while (not (eq (%must-take in "a string") quote))
      (%push (%note-escape (%must-take in "a string") in) string)
      (%add string (%take-before stops in)))
    string))

(defun %note-escape (char in)
  "Return CHAR, which either reader has met after a backslash in a string."
  (when (and (eq (%stream-text in) %*call-text*) (not (%memq char '(#\" #\\))))
    (pushnew char %*lost-escapes*))
  char)

(defun %read-quote (in char)
  (list 'quote (%read-object in)))

(defun %read-comment (in char)
  (%take-before %newline in)
  (%take in)
  (values))

(defun %read-backquote (in char)
  (let* ((%*backquotes* (+ %*backquotes* 1)) (template (%read-object in)))
    (%refuse-splice in template "a backquote")
    (list '%quasi template)))

(defun %refuse-splice (in object place)
  (when (and (consp object) (eq (car object) '%splice) (not *read-suppress*))
    (%reader-error in ",@ cannot come just after ~a" place)))

(defun %read-comma (in char)
  (let ((%*backquotes* (- %*backquotes* 1)))
    (cond ((and (< %*backquotes* 0) (not *read-suppress*))
           (%reader-error in "a comma is not inside a backquote"))
          ((%memq (%peek in) '(#\@ #\.)) (%take in) (list '%splice (%read-object in)))
          (t (list '%unquote (%read-object in))))))
