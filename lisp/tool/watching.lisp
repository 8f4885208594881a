;;;; Watching the places that hold values: variables, property lists, shared slots, and what the
;;;; definitions close over. After each call, those whose fingerprint has changed are written anew.

(%defrecord watch
  %watch-reader
  %watch-writer                         ; a function of the watch
  %watch-fingerprint                    ; NIL if the value was too large, T if it must be written
  %watch-origin                         ; (form . value), of its definition
  %watch-lost                           ; (value), if that has been said to be left out
  %watch-loaded-p)

(defvar %*watches* (make-hash-table :test 'eq) "The watch for each claim or cell, oldest first.")
(defvar %*replaced* nil "The functions that lost their names in this call.")

(%defprimitive %survey (values room))   ; see kernel/survey.rs

(defun %watch (place reader writer)
  "Watch PLACE. Its value is to be written, unless it is being loaded."
  (let ((watch (or (gethash place %*watches*) (%make 'watch reader writer t nil nil nil))))
    (setf (%watch-fingerprint watch) (if %*loading* '%loaded t))
    (setf (gethash place %*watches*) watch)))

(defun %watched-value (watch)
  (funcall (%watch-reader watch)))

(defun %note-replaced (function)
  "A value that holds FUNCTION can no longer name it. Sharing it makes that value count as changed."
  (when (and (eq %*keeping* :all) (not (%captured function)))
    (push function %*replaced*)))

(defun %save-changed-values (write-p)
  (let* ((watches (%map 'cdr (%entries %*watches*)))
         (survey (%survey (%append (%map '%watched-value watches) (shiftf %*replaced* nil))
                          (* 8 %value-limit)))
         (fingerprints (car survey))
         (%*shared-parts* (cdr survey)))
    (dolist (watch watches)
      (let ((old (%watch-fingerprint watch)) (new (pop fingerprints)))
        (cond ((eq old '%loaded)
               (setf (%watch-fingerprint watch) new
                     (%watch-lost watch) (and (not new) (list (%watched-value watch)))))
              ((and write-p (not (and (eql old new) (or new (%lost-p watch)))))
               (let ((%*code* nil))
                 (funcall (%watch-writer watch) watch))
               (setf (%watch-fingerprint watch) new)))))))

(defun %lost-p (watch)
  (and (%watch-lost watch) (eq (car (%watch-lost watch)) (%watched-value watch))))

(defun %first-form (watch)
  "Return the form that made the watched value, if it is still the same object."
  (and (eq (cdr (%watch-origin watch)) (%watched-value watch)) (car (%watch-origin watch))))

(defun %watched-form (watch what)
  "Return a form for the watched value. If there is none, say so once, and return NIL and why."
  (let* ((value (%watched-value watch))
         (form (%first-form watch))
         (reason (unless (if (eq (%kind value) 'ppcre:scanner)
                             (and (consp form) (%inert-p form))
                             (and (typep value '(or string number symbol))
                                  (%environment-form-p form)))
                   (%problem-with (setq form (%value-form value))))))
    (when (and reason (not (%lost-p watch)))
      (%remark-loss (format nil "The value of ~a" what) reason))
    (setf (%watch-lost watch) (and reason (list value)))
    (values (and (not reason) form) reason)))

(defun %code-p (form)
  (and (consp form) (not (%memq (car form) '(quote agent:restore)))))

(defun %fresh-form (watch)
  "Return a form for a cache that cannot be saved, as it was before anything was put in it."
  (let ((value (%watched-value watch)) (form (%first-form watch)))
    (cond ((hash-table-p value) `(make-hash-table :test ',(hash-table-test value)))
          ((%code-p form) form)
          ((and (vectorp value) (adjustable-array-p value) (array-has-fill-pointer-p value))
           `(make-array 0 :adjustable t :fill-pointer 0
                          :element-type ',(array-element-type value))))))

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
    (%set-note name '%kept t)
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

(defun %keep-variable (operator name init)
  "Note that the form (OPERATOR NAME INIT) has just given NAME its value."
  (unless (or (eq (%symbol-mark name) '%global) (%locked-p name))
    (let ((watch (%watch-variable name)))
      (setf (%watch-origin watch) (cons init (%symbol-value name)))
      (unless (or %*loading* (eq operator 'setq))
        (setf (%watch-loaded-p watch) nil)))))

(defun %keep-old-value (name)
  (let ((watch (gethash (%claim-for `(variable ,name)) %*watches*)))
    (when (and watch (%watch-loaded-p watch))
      (%remark "~s kept its old value, from an earlier run. DEFPARAMETER replaces it." name))))

(defun %write-variable (name key watch)
  (let* ((operator (case (%symbol-mark name) (%special 'defparameter) (%constant 'defconstant)))
         (doc (and operator (%listify (%note name 'variable)))))
    (multiple-value-bind (init reason)
        (and (not (%missing-p (%symbol-value name))) (%watched-form watch name))
      (when (and reason (%owner key) (%needed-p (%owner key) nil) (%inert-p (%fresh-form watch)))
        (setq init (%fresh-form watch)))
      (let ((form `(,(or operator 'setq) ,name ,init ,@doc)))
        (cond ((not (boundp name))
               (if operator
                   (%clear-place key `(defvar ,name) `(progn (defvar ,name) (makunbound ',name)))
                   (%clear-place key nil `(makunbound ',name))))
              ((%missing-p (%symbol-value name)))
              ((and reason (%watch-loaded-p watch) (%code-p (%first-form watch))))
              ((and reason (not init)) (%place-value key `(agent:left-out ,name ,reason)))
              ((%environment-form-p init) (%place-value key `(agent:when-needed ,form)))
              (t (%place-value key form)))))))

(defun %clear-place (key form undoer)
  "Leave only FORM, if any, for the place KEY. If an old value must stay, follow it with UNDOER."
  (let ((old (%owner key)))
    (if form (%place-value key form) (mapc #'%discard (%transfer (list key) nil)))
    (when (and undoer old (%may-define-p (second key) (%owner key)))
      (%place-value key undoer))))

(defun %drop-variable (name)
  (%set-note name '%left-out nil)
  (%set-note name '%deferred nil)
  (when (%note name '%kept)
    (let ((watch (%watch-variable name)))
      (setf (%watch-loaded-p watch) nil)
      (unless (%keeping-p)
        (push (lambda () (unless (boundp name) (funcall (%watch-writer watch) watch) t))
              %*removals*)))))

;;; Other places

(defun %watch-place (key place reader)
  "Watch the form PLACE, which READER reads. It has the missing mark when there is nothing to save."
  (when (and %*loading* (not (%definer-p (car (%piece-form %*loading*)))))
    (%transfer (list key) %*loading*))
  (%watch (%claim-for key) reader
          (lambda (watch)
            (multiple-value-bind (form reason)
                (and (not (%missing-p (funcall reader))) (%watched-form watch place))
              (when (%environment-form-p form)
                (setq reason "it comes from the environment")
                (%remark-loss (format nil "The value of ~a" place) reason))
              (if (or reason (%missing-p (funcall reader)))
                  (%clear-place key nil (and (eq (car key) 'symbol-plist) `(setf ,place nil)))
                  (%place-value key `(setf ,place ,form)))))))

(defun agent:class-slot (class name)
  "Return the value of the slot NAME, which the instances of the CLASS of that name share."
  (slot-value (allocate-instance (find-class class)) name))

(defsetf agent:class-slot (class name) (new)
  `(progn (%watch-shared-slots ,class ,name)
          (setf (slot-value (allocate-instance (find-class ,class)) ,name) ,new)))

(defun %watch-shared-slots (class name)
  (%watch-place `(slot ,class ,name) `(agent:class-slot ',class ',name)
                (lambda ()
                  (dolist (slot (%class-direct-slots (find-class class)) (%missing))
                    (when (and (eq (%slot-name slot) name) (%slot-cell slot))
                      (return (car (%slot-cell slot))))))))
