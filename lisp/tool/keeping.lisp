;;;; Keeping what the model defines and removes. Variables are in watching.lisp.

(defvar %*notes* nil "What the result of this call is to say, last first.")
(defvar %*removals* nil "Under --eval, functions that record a removal if it has lasted.")

(defun %keeping-p ()
  (or %*loading* (not (eq %*keeping* :removals))))

(defun %remark (control &rest arguments)
  (unless %*loading*
    (pushnew (format nil "~?" control arguments) %*notes* :test #'equal)))

(defun %remark-loss (what reason)
  (when (eq %*keeping* :all)
    (%remark "~a will not be there in the next run, because ~a." what reason)))

(defmacro %problem-with (&body body)
  "Run BODY. Return NIL, or the words of its error."
  `(let ((%*handlers* nil))
     (%catch '%unhandled (progn ,@body nil))))

(defun %after-call ()
  "Return the notes for the result of a call, and whether the skills file needs writing."
  (let ((write-p (eq %*keeping* :all)))
    (when write-p
      (%save-changed-values t)
      (%follow-package))
    (dolist (removal (shiftf %*removals* nil))
      (let ((%*keeping* :all))
        (setq write-p (or (funcall removal) write-p))))
    (values (reverse (shiftf %*notes* nil)) (and write-p %*unsaved*))))

(defun %definer-p (name)
  (and (%namep name) (eq (%symbol-mark name) '%definer)))

(defun %keep (form origin function)
  "Run the definition FORM, of which FUNCTION is the expansion, and keep it."
  (let* ((name (if (eq (car form) 'defstruct) (%first-atom (second form)) (second form)))
         (kind (case (car form)
                 ((defun defmacro defgeneric define-modify-macro) 'function)
                 (define-symbol-macro 'variable)
                 ((defsetf define-setf-expander) 'setf)
                 ((defmethod defpackage) nil)
                 (t 'type)))
         (text (and (eq (car form) 'defpackage) (%text-as-typed form)))
         (methods (%methods-of name))
         (value (funcall function)))
    (cond ((not (%keeping-p)))
          (text (%add-statement form text))
          (t (when (and methods (eq kind 'function) (not (eq (car form) 'defgeneric)))
               (%drop-function name))
             (%keep-definition (append (and kind `((,kind ,name)))
                                       (mapcar #'%method-key
                                               (set-difference (%methods-of name) methods)))
                               form origin function)))
    value))

(defun %methods-of (name)
  (let ((generic (and (or (%namep name) (eq (%first-atom name) 'setf))
                      (%generic-p (fboundp name)))))
    (and generic (%generic-methods generic))))

(defun %method-key (method)
  (list 'method (%method-name method) (method-qualifiers method) (%method-specializers method)))

(defun %keep-definition (keys form origin function)
  (%retire keys)
  (when (and (eq %*keeping* :all) (not %*loading*)
             (some (lambda (need) (and (cdr need) (assoc 'variable (%piece-keys (car need)))))
                   (%needs form)))
    (%save-changed-values t))           ; a macro has read them as they are now
  (dolist (key keys)
    (setf (%claim-form (%claim-for key)) form))
  (when (eq (car (car keys)) 'type)
    (%keep-type (second (car keys))))
  (%or-left-out keys
    (let ((whole (%with-local-definitions form form origin))
          (variables (%closed-over function)))
      (if variables
          (%keep-enclosed keys whole variables (%enclosing-forms form (car origin)))
          (%place keys whole (%text-as-typed whole))))))

(defun %keep-type (name)
  (dolist (piece (and (%owner `(type ,name)) (not %*loading*) %*pieces*))
    (when (search ":instance " (%piece-text piece)) ; these may have changed with their class
      (dolist (key (%piece-keys piece))
        (let ((watch (gethash (%claim-for key) %*watches*)))
          (when watch
            (setf (%watch-fingerprint watch) t))))))
  (dolist (slot (and (find-class name nil) (%class-direct-slots (find-class name))))
    (when (%slot-cell slot)
      (%watch-shared-slots name (%slot-name slot)))))

(defun %retire (keys)
  "Stop watching what belonged to the old definitions of KEYS."
  (dolist (key keys)
    (setq %*enclosed* (remove-if (lambda (it) (member key (%enclosed-keys it) :test #'equal))
                                 %*enclosed*))
    (let ((assigned `(fdefinition ,(second key))))
      (when (and (eq (car key) 'function) (remhash (%claim-for assigned) %*watches*))
        (mapc #'%discard (%transfer (list assigned) nil))))))

(defun %text-as-typed (form)
  "Return the text of FORM: the model's own, if the standard syntax reads that as FORM."
  (let ((package *package*))
    (cond ((or %*loading* (not %*keeping*)) "")
          ((and (eq form (car %*source*))
                (with-standard-io-syntax
                  (let ((*package* package) (*read-eval* nil))
                    (or (search "=(" (cdr %*source*)) ; it may be circular
                        (equal form (ignore-errors (read-from-string (cdr %*source*))))))))
           (cdr %*source*))
          (t (%source-text (%code-copy form))))))

(defmacro %or-left-out (keys &body body)
  `(let ((reason (%problem-with ,@body)))
     (when reason
       (%leave-out ,keys reason))))

(defun %leave-out (keys reason)
  (dolist (key keys)
    (let ((form `(agent:left-out ,(list (car key) (second key)) ,reason)))
      (%remark-loss (second key) reason)
      (%place (list key) form (%source-text form) nil))))

(defmacro agent:left-out (name reason)
  "Stand in the skills file for a variable, or the definition with a key, that could not be saved."
  `(progn (%set-note ',(%function-symbol (if (consp name) (second name) name)) '%left-out
                     ,(format nil "It was left out of the saved skills, because ~a." reason))
          ,(if (consp name) `(%place '(,name) nil nil) `(%proclaim-special ',name))))

;;; Removing

(defun %keep-removal (name)
  "NAME has lost its function. --eval keeps no new one, so there that counts only if it lasts."
  (if (%keeping-p)
      (%drop-function name)
      (push (lambda () (unless (fboundp name) (%drop-function name) t)) %*removals*)))

(defun %drop-function (name)
  (let ((keys (loop for claim in (%note (car (last (%listify name))) '%claims)
                    for key = (%claim-key claim)
                    when (and (%memq (car key) '(function method)) (equal (second key) name))
                      collect key)))
    (%set-note (%function-symbol name) '%left-out nil)
    (%drop (adjoin `(function ,name) keys :test #'equal) `(fmakunbound ',name))))

(defun %drop (keys statement)
  "Take the definitions of KEYS out of the file. If any must stay, add STATEMENT to undo it."
  (%retire keys)
  (let ((olds (%transfer keys nil)) (name (second (car keys))))
    (unless %*loading*
      (mapc #'%discard olds))
    (when (or %*loading* (not olds) (intersection olds %*pieces*) (%may-define-p name nil))
      (%add-statement statement (%source-text statement)))))

(defun %may-define-p (name except)
  "Might any piece, EXCEPT that one, give a meaning to NAME?"
  (dolist (piece (remove except %*pieces*))
    (let ((form (%piece-form piece)))
      (when (case (%first-atom form)
              ((defun defmacro defparameter setq) (equal (second form) name))
              ((defvar defmethod) (and (cddr form) (eq (car form) 'defvar) (eq (second form) name)))
              (t (%mentions-p (last (%listify name)) form nil (eq (%first-atom form) 'setf))))
        (return t)))))

(defun %keep-call (name &rest arguments)
  "Call the function NAME, which changes a package, and keep the call."
  (let* ((form (cons name (mapcar #'%value-form arguments))) (text (%source-text form)))
    (prog1 (apply name arguments)
      (when (%keeping-p)
        (%add-statement form text)))))

(defun %keep-method-removal (function method)
  (when (and (%keeping-p) (%memq method (%generic-methods (%generic-of function))))
    (destructuring-bind (name qualifiers specializers) (cdr (%method-key method))
      (%drop (list (%method-key method))
             `(ignore-errors             ; the method's own piece may go later
               (remove-method #',name (find-method #',name ',qualifiers ',specializers))))))
  (remove-method function method))

;;; Telling the model

(defun %kept-forms ()
  (mapcar (lambda (piece) (%piece-form piece)) %*pieces*))

(defun %skill-lines ()
  "Return (name . line) for each definition: its head, and the start of its docstring."
  (let ((*print-case* :downcase) (*print-length* 20) (*print-level* 4) (*print-base* 10))
    (loop for piece in (reverse %*pieces*)
          nconc (loop for key in (reverse (%piece-keys piece))
                      for line = (%skill-line (second key) (car key) (%claim-form (%claim-for key)))
                      when line
                        collect (cons (princ-to-string (second key))
                                      (substitute #\Space #\Newline line))))))

(defun %skill-line (name kind form)
  (let ((doc (if form (find-if #'stringp (butlast (cddr form))) (%note name kind))))
    (flet ((line (head) (format nil "~s~@[ ~a~]" head (and doc (%clip doc 300)))))
      (cond ((and (eq kind 'method) (eq (car form) 'defgeneric)) nil)
            ((eq (car form) 'defstruct) (line (remove-if #'stringp form)))
            (form (line (remove-if #'stringp (ldiff form (cdr (member-if #'listp (cddr form)))))))
            ((eq kind 'fdefinition) (line (list kind name)))
            ((and (eq kind 'variable) (boundp name)) (line `(defvar ,name)))))))
