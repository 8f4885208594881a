;;;; The tool itself: source text in, printed result out. The rest of this folder saves what a call
;;;; defines. Read it in the order that machine/library.rs lists. It uses these words:
;;;;   entry   one form in the skills file, which is a log of them
;;;;   key     what an entry defines, such as (function square) or (variable *rows*)
;;;;   place   where a value is held: a variable, a property list, a slot, a closure's variable
;;;;   watch   what we know of one place, in order to see that its value has changed
;;;;   survey  a quick walk through a value, which gives its size and a fingerprint
;;;;   remark  a line that is added to the result of the call, in brackets
;;;; (%note symbol name) is the library's own property list. %DEFRECORD is in core/records.lisp.

(defvar %*keeping* nil
  "What is saved: :ALL, under --eval only :CHANGES to what is saved already, or NIL for nothing.")
(defvar %*call-output* nil "The stream of the latest call, for when a limit stops all of it.")
(defvar %*typed-values* '(nil nil nil) "What *, ** and *** are at the prompt.")

(defun %toplevel (source milliseconds)
  "Run every form in SOURCE. Return a list: what they printed and then the last value or the error,
whether it was an error, and whether the skills have changed."
  (let* ((caller (%caller)) (model (%model))
         (stream (if (eq caller :prompt)
                     (%forwarding-stream (lambda (text) (%emit text nil)))
                     (make-string-output-stream)))
         (*standard-output* stream) (*trace-output* stream) (*terminal-io* stream)
         (*query-io* stream) (*debug-io* stream)
         (%*result-room* (%room-for caller)) (%*branches* nil) (%*emitted* nil)
         (%*model* model) (agent:*model* model)
         (%*inner-call-p* %*call-text*) (%*call-text* source) (%*lost-escapes* nil)
         (%*good-values* (%standard-values source))
         (%*comma-number* nil) (%*point-number* nil) (%*sure-point* nil)
         (texts nil) (problem nil))
    (setq %*keeping* (%keeping) %*call-output* stream)
    (let ((limit (%within milliseconds
                          (lambda ()
                            (setq problem (%catch '%unhandled
                                                  (progn (setq texts (%value-texts source caller))
                                                         nil)))))))
      (%mend-standard-variables)
      (if (eq caller :eval)             ; whose output another program may read
          (setq problem (or problem (%number-doubt)))
          (%remark-misreadings (or limit problem)))
      (%finish-call stream texts (or limit problem) caller))))

(defun %value-texts (source caller)
  "Run SOURCE, and return the text of each value that is to be shown."
  (let ((values (multiple-value-list
                 (if (eq caller :prompt) (%run-typed source) (%run-source source)))))
    (%mend-standard-variables)
    (%pass-on-model)
    (cond ((and (not (eq caller :model)) %*emitted*) (list ""))
          (t (%shown-values (car values) (and (not (eq caller :eval)) (cdr values)))))))

;; Anywhere else * is unbound, so that 6 * 7 is an error, and not 7.
(defun %run-typed (source)
  (let ((values (progv '(* ** ***) %*typed-values* (multiple-value-list (%run-source source)))))
    (setq %*typed-values* (cons (car values) (butlast %*typed-values*)))
    (values-list values)))

(defun %stopped (limit milliseconds)
  "Return what %TOPLEVEL would have, when LIMIT has stopped even that."
  (let* ((caller (%caller)) (%*result-room* (%room-for caller)) (%*inner-call-p* %*call-text*))
    (%finish-call %*call-output* nil (%limit-message limit milliseconds) caller)))

(defun %finish-call (stream texts problem caller)
  (when (eq caller :prompt)
    (fresh-line stream))
  (let ((stale (and (eq caller :eval) (not problem) (%stale-data-problem))))
    (%after-call (or problem stale))
    (let ((result (%result (if (eq caller :prompt) "" (get-output-stream-string stream))
                           (if problem (list (%join "ERROR: " problem)) texts)))
          (notes (if %*branches* (cons (%branches-note) %*notes*) %*notes*)))
      (setq %*notes* nil)
      (dolist (note (%reverse-onto notes nil))
        (setq result (%join result %newline "[" (%masked note) "]")))
      (cond (stale (%complain stale) (list "" t nil))
            ((eq %*keeping* :all) (list result problem %*unsaved*))
            (t (list result problem (and (eq caller :eval) (not problem) %*unsaved*)))))))

;;; The standard variables. Each call needs them, so a value that is unfit must not outlast one.

(defconstant %standard-variables
    '((*package* . package) (*readtable* . readtable) (*features* . list) (*modules* . list)
      (*read-base* integer 2 16) (*read-suppress* . null) ; or no form could set them back
      (*print-base* integer 2 36) (*print-case* member :upcase :downcase :capitalize)
      (*print-length* or null (integer 0)) (*print-level* or null (integer 0))
      (*print-right-margin* or null (integer 0)) (*gensym-counter* integer 0)
      (*random-state* . random-state) (*default-pathname-defaults* or pathname string)
      (*standard-input* and stream (satisfies input-stream-p) (satisfies open-stream-p))
      (*error-output* and stream (satisfies output-stream-p) (satisfies open-stream-p))
      (*macroexpand-hook* or function (and symbol (satisfies fboundp)))
      (*debugger-hook* or null function (and symbol (satisfies fboundp))))
  "Each with the type of the values that it may keep.")

(defvar %*good-values* nil "Each (value name . type), as it was when the call in progress began.")

(defun %standard-values (source)
  "Three are slow to make, which would delay every start, so they count only if SOURCE names them."
  (let ((capitals (%case source t)) (good nil))
    (dolist (row %standard-variables good)
      (when (or (not (%memq (car row) '(*random-state* *default-pathname-defaults* *error-output*)))
                (%search (%name (car row)) capitals 0))
        (setq good (cons (cons (%symbol-value (car row)) row) good))))))

(defun %mend-standard-variables ()
  "Put back those that this call has spoilt. Nothing can be printed until all of them are sound."
  (let ((spoilt nil))
    (dolist (good %*good-values*)
      (let* ((row (cdr good)) (value (%symbol-value (car row))))
        (unless (or (eq value (car good)) (typep value (cdr row)))
          (%symbol-value (car row) (car good))
          (setq spoilt (cons row spoilt)))))
    (dolist (row spoilt)
      (%remark "~s has its old value again: a new one must be of type ~s." (car row) (cdr row)))))

;;; Limits

(defun %within (milliseconds function)
  "Call FUNCTION for at most MILLISECONDS. Return NIL, or the words for the limit that stopped it."
  (let ((limit (%call-within milliseconds function)))
    (and limit (%limit-message limit milliseconds))))

(defun %limit-message (limit milliseconds)
  (cond ((equal limit "time")
         (format nil "Out of time: stopped after ~f seconds (AGENT_TIMEOUT).~@[~%~a~]"
                 (/ milliseconds 1000) (%last-words)))
        ((equal limit "stack") "Control stack exhausted (400 MiB): the recursion may be endless.")
        ((equal limit "heap") "Heap exhausted: Lisp data may take 1 GiB, if the system has it.")
        (t "Attempt to return or go to a block or a tag that has been left.")))

(defun %with-skills (function arguments)
  "Call one of the functions that load, list and save skills, for Rust."
  (setq %*keeping* (%keeping))
  (%apply function arguments))

(defun %unfinished-p (text)
  "Does TEXT end in the middle of a form, so that the prompt should ask for another line?"
  (with-standard-io-syntax
    (let ((in (%input-stream text 0)) (*read-suppress* t))
      (handler-case (loop until (eq (read in nil in) in))
        (end-of-file () t)
        (error () nil)))))
