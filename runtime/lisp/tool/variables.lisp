;;;; Saving variables, and loading some only when they are first read. Until then the symbol holds
;;;; no value, so reading it calls the function in its note %LATE. The watch has the value's form,
;;;; which is PENDING, or else the value itself, which is PARKED.

(defun %watch-of (name)
  (gethash `(variable ,name) %*watches*))

(defun %watch-variable (name)
  (%set-note name '%kept (if %*loading* '%loaded t))
  (when %*loading*
    (%place `(((variable ,name) ,(%first-atom (%entry-code %*loading*)))) nil nil))
  (when (and (string= name '*input*) (not (eq name '*input*))) ; another package's
    (%remark-loss name "each run has data of its own"))
  (%watch `(variable ,name) (lambda () (%symbol-value name))))

(defun %keep-special (name new-p)
  "NAME is proclaimed special. If that is NEW-P, it matters only to the code after this point."
  (when (or %*loading* (and (%keeping-p) (or new-p (not (%note name '%kept)))))
    (%give-alias name)
    (let ((form `(defvar ,(%code-copy name))))
      (%place `(((variable ,name) defvar)) '(defvar) (or %*loading* (%source-text form))))
    (%watch-variable name)))

(defun %keep-variable (name init operator)
  "Note that the form (OPERATOR NAME INIT) has just given NAME its value."
  (unless (eq (%symbol-mark name) '%global)
    (let ((watch (%watch-variable name)))
      (%note-origin watch init)
      (unless (or %*loading* (eq operator 'setq))
        (setf (%watch-loaded-p watch) nil)))))

(defun %remark-old-value (name)
  (when (and (%watch-of name) (%watch-loaded-p (%watch-of name)))
    (%remark "~s kept its old value, from an earlier run. DEFPARAMETER replaces it." name)))

(defun %clear-variable (name)
  "Take away the value of NAME, wherever it is held, and return its watch."
  (let ((watch (%watch-variable name)))
    (%check-pending watch)
    (setf (%symbol-value name) (%missing) (%note name '%late) nil (%note name '%left-out) nil
          (%watch-parked watch) (%missing) (%watch-pending watch) nil)
    watch))

(defun %write-variable (name watch)
  (let ((key (%watch-key watch))
        (operator (case (%symbol-mark name) (%special 'defparameter) (%constant 'defconstant))))
    (cond ((not (%missing-p (%watched-value watch)))
           (%check-pending watch)
           (multiple-value-bind (init reason) (%watched-form watch name key)
             (let ((form `(,(or operator 'setq) ,name ,init
                           ,@(and operator (%listify (%note name 'variable))))))
               (cond ((%environment-form-p init) (%place-value key `(agent:when-needed ,form)))
                     ((not reason) (%place-value key form))
                     ((and (%watch-loaded-p watch) (%code-p (%first-form watch)))) ; a person's
                     (t (%place-value key `(agent:left-out ,name ,reason)))))))
          ((or (boundp name) (%only-declared-p name)))
          ((not operator) (%place-value key `(makunbound ',name)))
          (t (%place-value key `(progn (defvar ,name) (makunbound ',name)))))))

(defun %only-declared-p (name)
  (equal (mapcar (lambda (entry) (%entry-code entry)) (%note name '%entries)) '((defvar))))

;;; Loading late

(defmacro agent:when-needed (definition)
  "Stand in the skills file for the DEFINITION of a variable, which is run when it is first read."
  (let ((name (second definition)))
    `(progn ,(unless (%memq (car definition) '(setq setf)) `(defvar ,name))
            (%set-note ',name 'variable ,(fourth definition))
            (%defer ',name ',(third definition)))))

(defun %defer (name form)
  (when (and (%watch-of name) (%linked-p (%first-form (%watch-of name))))
    (clrhash %*labelled-parts*))        ; a macro has read an older value, whose parts are stale
  (setf (%entry-data-p %*loading*) (%marked-p form)
        (%watch-pending (%clear-variable name)) (cons (%unmarked form) %*loading*)
        (%note name '%late) '%read-late))

(defun %read-late (name)
  (let ((watch (%watch-of name)))
    (if (and (%linked-p (car (%watch-pending watch))) (not %*loading*))
        (%load-linked)
        (%load-pending watch))
    (when (%watch-data-p watch)
      (pushnew name %*old-data*))
    (%watch-parked watch)))

(defun %load-pending (watch)
  "Park the pending value of WATCH, if it has one. One from the environment fails as any form would.
If any other cannot be loaded, the user is told, and its entry is never touched again."
  (destructuring-bind (&optional form . entry) (%watch-pending watch)
    (flet ((park () (and form (setf (%watch-parked watch) (eval form))) nil))
      (let* ((name (second (%watch-key watch)))
             (*package* (if entry (%entry-package entry) *package*))
             (problem (if (%environment-form-p form) (park) (%problem-with (park)))))
        (when problem
          (setf (%entry-kind entry) :other (%note name '%late) nil
                (%note name '%left-out) (%join "Its saved value could not be loaded: " problem))
          (%warn-user "the saved value of ~s could not be loaded, and stays where it is, in the ~
                       skills file or beside it: ~a" name problem))
        (when form
          (setf (%watch-pending watch) nil (%watch-origin watch) (cons form (%watch-parked watch)))
          (when (%missing-p (%symbol-value name))
            (setf (%watch-stored watch) (and (not problem) (%stored-p form) form)
                  (%watch-survey watch) (and (not (%linked-p form))
                                             (%survey-of (%watch-parked watch))))))))))

(defun %check-pending (watch)
  "A value is about to be replaced unread. If it cannot be loaded, it must not be lost."
  (unless (or %*loading* (%environment-form-p (car (%watch-pending watch))))
    (%load-pending watch)))

(defun %load-linked ()
  "Load the pending values that share parts, or name a function or a class. They are loaded and
surveyed together, so that a change to a shared part reaches all that hold it."
  (when (mapc #'%load-pending (remove-if-not (lambda (it) (%linked-p (car (%watch-pending it))))
                                             (%all-watches)))
    (%survey-watches)))

(defun %before-redefining (name function)
  "NAME is to lose its FUNCTION, or else its type. The values that may name that are written anew."
  (when (and (not %*loading*) (%note (%base-name name) '%entries))
    (%load-linked)
    (loop for watch in (%all-watches)
          for survey = (%watch-survey watch)
          when (and survey (if function
                               (find function (%survey-functions survey))
                               (and (%keeping-p) (%survey-objects-p survey))))
            do (%outdate watch))))
