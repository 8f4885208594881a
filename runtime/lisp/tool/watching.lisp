;;;; Watching the places that hold values: variables, property lists, shared slots, and what the
;;;; definitions close over. After each call, those whose fingerprint has changed are written anew.

(%defrecord watch
  %watch-reader
  %watch-writer                         ; a function of the watch
  %watch-due-p                          ; must the value be written?
  %watch-survey                         ; the latest, or NIL if there is none to compare with
  %watch-stored                         ; its form, if that names a file which is up to date
  %watch-origin                         ; (form . value), of its definition
  %watch-lost                           ; (value), if that has been said to be left out
  %watch-loaded-p)

(defvar %*watches* (make-hash-table :test 'eq) "The watch for each claim or cell, oldest first.")
(defvar %*replaced* nil "The functions that lost their names in this call.")

(defun %watch (place reader writer)
  "Watch PLACE. Its value is to be written, unless it is being loaded."
  (let ((watch (or (gethash place %*watches*)
                   (%make 'watch reader writer nil nil nil nil nil nil))))
    (setf (%watch-due-p watch) (not %*loading*))
    (when %*loading*
      (setf (%watch-survey watch) nil))
    (setf (gethash place %*watches*) watch)))

(defun %watched-value (watch)
  (funcall (%watch-reader watch)))

(defun %note-replaced (function)
  "A value that holds FUNCTION can no longer name it. Sharing it makes that value count as changed."
  (when (and (eq %*keeping* :all) (not (%captured function)))
    (push function %*replaced*)))

(defun %survey-watches ()
  "Return all the watches, having made due those whose values changed since the last survey."
  (let* ((watches (%map 'cdr (%entries %*watches*)))
         (surveys (%survey (%append (%map '%watched-value watches) (shiftf %*replaced* nil))
                           %value-limit)))
    (dolist (watch watches watches)
      (let ((old (%watch-survey watch)) (new (pop surveys)))
        (setf (%watch-survey watch) new)
        (when (and old (not (eq (%survey-fingerprint old) (%survey-fingerprint new))))
          (%outdate watch))))))

(defun %outdate (watch)
  (setf (%watch-due-p watch) t (%watch-stored watch) nil))

(defun %save-changed-values ()
  (let ((watches (%survey-watches)))
    (when (some #'%leaves-old-parts-p (%entries %*watches*))
      (%renew-labels watches))
    (dolist (watch watches)
      (when (%watch-due-p watch)
        (let ((%*code* nil))
          (funcall (%watch-writer watch) watch))
        (setf (%watch-due-p watch) nil)))))

(defun %leaves-old-parts-p (entry)
  "Has a value with shared parts changed, whose old piece must stay for a macro that read it?"
  (let ((place (car entry)) (watch (cdr entry)))
    (and (%watch-due-p watch) (eq (%kind place) 'claim) (%claim-piece place)
         (%survey-shared (%watch-survey watch)) (%needed-p (%claim-piece place) t))))

(defun %renew-labels (watches)
  "See that all shared parts are written with new labels, lest the old ones be loaded for them."
  (dolist (watch watches)
    (dolist (part (%survey-shared (%watch-survey watch)))
      (remhash part %*part-labels*)
      (%outdate watch))))

(defun %note-origin (watch form)
  (setf (%watch-origin watch) (cons form (%watched-value watch)))
  (when %*loading*
    (setf (%watch-stored watch) (and (%stored-form-p form) form))))

(defun %first-form (watch)
  "Return the form that made the watched value, if it is still the same object."
  (and (eq (cdr (%watch-origin watch)) (%watched-value watch)) (car (%watch-origin watch))))

(defun %watched-form (watch what piece)
  "Return a form for the watched value, which is called WHAT and is in PIECE, or NIL and why not."
  (let* ((value (%watched-value watch))
         (form (or (%watch-stored watch) (%first-form watch)))
         (reason (unless (or (%watch-stored watch) (%remakes-p form value))
                   (%problem-with
                    (setq form (%value-form value (%survey-shared (%watch-survey watch))))))))
    (when (and reason (not (eq (car (%watch-lost watch)) value)))
      (%report-lost-value what reason piece))
    (setf (%watch-lost watch) (and reason (list value))
          (%watch-stored watch) (and (not reason) (%stored-form-p form) form))
    (values (and (not reason) form) reason)))

(defun %remakes-p (form value)
  "Is FORM, which made VALUE, the way to save it?"
  (if (eq (%kind value) 'ppcre:scanner)
      (and (consp form) (%inert-p form))
      (and (typep value '(or string number symbol)) (%environment-form-p form))))

(defun %report-lost-value (what reason piece)
  "Tell the model, and the user too if the value has outgrown the limit. Keep PIECE as a comment."
  (let ((kept-p (and piece (%copy-to-comment piece (format nil "~a, as last saved:" what)))))
    (%remark-loss (format nil "The value of ~a" what) reason)
    (when (equal reason %too-large)
      (%warn-user "~a is too large to be saved.~:[~; Its last saved value stays, in a comment.~]"
                  what kept-p))))

(defun %code-p (form)
  (and (consp form) (not (%memq (car form) '(quote agent:restore)))))

(defun %place-value (key form)
  "Put FORM, which sets the place KEY, into the file. To keep its place, it keeps its package."
  (let* ((old (%owner key))
         (*package* (or (and old (find (%piece-package old) %*packages*)) *package*))
         (text (%source-text (list* (car form) (%code-copy (second form)) (cddr form)))))
    (cond ((and old (equal text (%piece-text old))))
          ((and old (eq (car form) 'defconstant) (not (cdr (%piece-keys old))))
           (%set-text old text))        ; a constant cannot be defined twice
          (t (%place (list key) form text %*code*)))))

;;; Variables

(defun %watch-variable (name)
  (let* ((key `(variable ,name))
         (watch (%watch (%claim-for key) (lambda () (%symbol-value name))
                        (lambda (watch) (%write-variable name key watch)))))
    (%set-note name '%kept (if %*loading* '%loaded t))
    (when (and (string= name '*input*) (not (eq name '*input*))) ; another package's
      (%remark-loss name "each run has data of its own"))
    (when %*loading*
      (%transfer (list key) %*loading*)
      (setf (%watch-loaded-p watch) t))
    watch))

(defun %keep-special (name new-p)
  "NAME is proclaimed special. If that is NEW-P, it matters only to the code after this point."
  (when (and (eq %*keeping* :all) (not %*loading*) (or new-p (not (%note name '%kept))))
    (mapc #'%discard (%transfer `((variable ,name)) nil))
    (%give-alias name)
    (%place-value `(variable ,name) `(defvar ,name))
    (%watch-variable name))
  (when %*loading*
    (%watch-variable name)))

(defun %keep-variable (name init operator)
  "Note that the form (OPERATOR NAME INIT) has just given NAME its value."
  (unless (eq (%symbol-mark name) '%global)
    (let ((watch (%watch-variable name)))
      (%note-origin watch init)
      (unless (or %*loading* (eq operator 'setq))
        (setf (%watch-loaded-p watch) nil)))))

(defun %remark-old-value (name)
  (let ((watch (gethash (%claim-for `(variable ,name)) %*watches*)))
    (when (and watch (%watch-loaded-p watch))
      (%remark "~s kept its old value, from an earlier run. DEFPARAMETER replaces it." name))))

(defun %write-variable (name key watch)
  (let ((operator (case (%symbol-mark name) (%special 'defparameter) (%constant 'defconstant))))
    (cond ((not (%missing-p (%symbol-value name))) (%write-value name key watch operator))
          ((boundp name))               ; it is yet to be read from the environment
          (operator (%clear-place key `(defvar ,name) `(progn (defvar ,name) (makunbound ',name))))
          (t (%clear-place key nil `(makunbound ',name))))))

(defun %write-value (name key watch operator)
  (multiple-value-bind (init reason) (%watched-form watch name (%owner key))
    (let ((form `(,(or operator 'setq) ,name ,init
                  ,@(and operator (%listify (%note name 'variable))))))
      (cond ((%environment-form-p init) (%place-value key `(agent:when-needed ,form)))
            ((not reason) (%place-value key form))
            ((and (%watch-loaded-p watch) (%code-p (%first-form watch)))) ; a person's form stays
            (t (%place-value key `(agent:left-out ,name ,reason)))))))

(defun %clear-place (key form undoer)
  "Leave only FORM, if any, for the place KEY. If an old value must stay, follow it with UNDOER."
  (let ((old (%owner key)))
    (if form (%place-value key form) (mapc #'%discard (%transfer (list key) nil)))
    (when (and undoer old (%may-define-p (second key) (%owner key)))
      (%place-value key undoer))))

;;; Other places

(defun %watch-place (name accessor reader &rest more)
  "Watch the place (ACCESSOR NAME . MORE). READER gives the missing mark if it holds nothing."
  (let ((key `(,accessor ,name ,@more)))
    (when (and %*loading* (not (%definer-p (car (%piece-form %*loading*)))))
      (%transfer (list key) %*loading*))
    (%watch (%claim-for key) reader (lambda (watch) (%write-place key watch)))))

(defun %write-place (key watch)
  (let ((place (cons (car key) (mapcar (lambda (argument) `',argument) (cdr key))))
        (empty-p (%missing-p (%watched-value watch))))
    (multiple-value-bind (form reason) (unless empty-p (%watched-form watch place (%owner key)))
      (when (%environment-form-p form)
        (setq reason "it comes from the environment")
        (%report-lost-value place reason (%owner key)))
      (if (or reason empty-p)
          (%clear-place key nil (and (eq (car key) 'symbol-plist) `(setf ,place nil)))
          (%place-value key `(setf ,place ,form))))))

(defun agent:class-slot (class name)
  "Return the value of the slot NAME, which the instances of the CLASS of that name share."
  (slot-value (allocate-instance (find-class class)) name))

(defsetf agent:class-slot (class name) (new)
  `(progn (%watch-shared-slots ,class ,name)
          (setf (slot-value (allocate-instance (find-class ,class)) ,name) ,new)))

(defun %watch-shared-slots (class name)
  (%watch-place class 'agent:class-slot
                (lambda ()
                  (let ((slot (%find-slot name (%shared-slots class))))
                    (if slot (car (%slot-cell slot)) (%missing))))
                name))

(defun %shared-slots (name)
  (let ((class (find-class name nil)))
    (remove-if-not (lambda (slot) (%slot-cell slot)) (and class (%class-direct-slots class)))))
