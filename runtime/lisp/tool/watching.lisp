;;;; Watching the places that hold values: variables, property lists, shared slots, and what the
;;;; definitions close over. After each call, those whose fingerprint has changed are written anew.

(%defrecord watch
  %watch-key
  %watch-reader                         ; a function that returns the value, or the missing mark
  %watch-captured                       ; for a closure's variable, its (name . cell)
  %watch-due-p                          ; must the value be written?
  %watch-survey                         ; the latest, or NIL if there is none to compare with
  %watch-origin                         ; (form . value), of its definition
  %watch-stored                         ; its form, if that names a file which is up to date
  %watch-lost                           ; (value), if that has been said to be left out
  %watch-loaded-p                       ; is its value from an earlier run?
  %watch-data-p                         ; did it come from piped data? See marks.lisp.
  %watch-pending                        ; see variables.lisp, for this and the next
  %watch-parked)

(defvar %*watches* (make-hash-table :test 'equal) "By key, oldest first.")

(defun %watch (key reader)
  "Watch a place. Its value is to be written, unless it is being loaded. --eval adds no place."
  (let ((watch (or (gethash key %*watches*)
                   (%create watch %watch-key key %watch-reader reader %watch-parked (%missing)))))
    (setf (%watch-due-p watch) (not %*loading*))
    (when %*loading*
      (setf (%watch-survey watch) nil (%watch-loaded-p watch) t
            (%watch-data-p watch) (%entry-data-p %*loading*)))
    (if (%keeping-p) (setf (gethash key %*watches*) watch) watch)))

(defun %all-watches ()
  (%map 'cdr (%entries %*watches*)))

(defun %watched-value (watch)
  (let ((value (funcall (%watch-reader watch))))
    (if (%missing-p value) (%watch-parked watch) value)))

(defun %survey-watches ()
  "Make due the watches whose values have changed since the last survey."
  (let* ((watches (%all-watches))
         (surveys (%survey (%map '%watched-value watches) %value-limit)))
    (dolist (watch watches)
      (let ((old (%watch-survey watch)) (new (pop surveys)))
        (setf (%watch-survey watch) new)
        (when (if old (not (eq (%survey-hash old) (%survey-hash new))) (%watch-due-p watch))
          (%update-mark watch))
        (when (if old
                  (not (eq (%survey-fingerprint old) (%survey-fingerprint new)))
                  (%watch-due-p watch))
          (%outdate watch))))))

(defun %outdate (watch)
  (setf (%watch-due-p watch) t (%watch-stored watch) nil))

(defun %save-changed-values ()
  (%survey-watches)
  (dolist (watch (%all-watches))
    (let ((problem (and (shiftf (%watch-due-p watch) nil) (%problem-with (%write watch)))))
      (when problem
        (%warn-user "a change is not saved: ~a" problem)
        (%remark-loss (second (%watch-key watch)) problem)))))

(defun %write (watch)
  (let ((%*code* nil) (key (%watch-key watch)))
    (case (car key)
      (variable (%write-variable (second key) watch))
      (cell (%write-group watch))
      (t (%write-place key watch)))))

(defun %note-origin (watch form)
  (setf (%watch-origin watch) (cons form (%watched-value watch)))
  (when (and %*loading* (%stored-p (%unmarked form)))
    (setf (%watch-stored watch) (%unmarked form))))

(defun %first-form (watch)
  "Return the form that made the watched value, if it is still the same object."
  (and (eq (cdr (%watch-origin watch)) (%watched-value watch)) (car (%watch-origin watch))))

(defun %watched-form (watch what key)
  "Return a form for the watched value, which is called WHAT and has KEY, or else NIL and why not."
  (let* ((value (%watched-value watch))
         (form (or (%watch-stored watch) (%first-form watch)))
         (reason (unless (or (%watch-stored watch) (%remakes-p form value))
                   (%problem-with
                    (setq form (%value-form value (%survey-shared (%watch-survey watch))))))))
    (when (and reason (not (eq (car (%watch-lost watch)) value)))
      (%report-lost-value what reason (%owner key)))
    (setf (%watch-lost watch) (and reason (list value))
          (%watch-stored watch) (and (not reason) (%stored-p form) form))
    (values (and (not reason) (%with-mark form watch)) reason)))

(defun %report-lost-value (what reason entry)
  "Tell the model, and the user too if the value has outgrown the limit. The text of ENTRY, which
has the last value that was saved, is kept in a comment. Under --eval it simply stays."
  (unless (%keeping-p)
    (error "~a keeps its old value, because ~a." what reason))
  (%remark-loss (format nil "The value of ~a" what) reason)
  (when (and entry (%entry-filed entry))
    (%add-comments (format nil ";; ~a, as last saved:~%~{;; ~a~%~}~%"
                           what (%lines (%entry-filed entry)))
                   entry))
  (when (equal reason %too-large)
    (%warn-user "~a is too large to be saved. Any earlier value stays, in a comment." what)))

(defun %place-value (key form)
  "Put FORM, which sets the place KEY, into the log. To keep its place there, it keeps its package."
  (let* ((old (%owner key))
         (*package* (or (and old (find (%entry-package old) %*packages*)) *package*))
         (text (%source-text (list* (car form) (%code-copy (second form)) (cddr form)))))
    (cond ((and old (equal text (%entry-text old))))
          ((and old (eq (car form) 'defconstant) (not (cdr (%entry-definitions old))))
           (setf (%entry-text old) text %*unsaved* t)) ; a constant cannot be defined twice
          (t (%place `((,key ,(car form))) (%closures-code) text (%readers-of key))))
    (setf (%entry-data-p (%owner key)) (%marked-p (third form)))))

;;; Places other than variables

(defun %watch-place (name accessor reader &rest more)
  "Watch the place (ACCESSOR NAME . MORE). READER gives the missing mark if it holds nothing."
  (let ((key `(,accessor ,name ,@more)))
    (when (and %*loading* (not (%definer-p (%first-atom (%entry-code %*loading*)))))
      (%place `((,key setf)) nil nil (%readers-of key)))
    (%watch key reader)))

(defun %readers-of (key)
  "Code that calls GET may read any property list, so those count as its definitions."
  (and (eq (car key) 'symbol-plist) '(get symbol-plist)))

(defun %write-place (key watch)
  (let ((place (cons (car key) (mapcar (lambda (argument) `',argument) (cdr key))))
        (empty-p (%missing-p (%watched-value watch))))
    (multiple-value-bind (form reason) (unless empty-p (%watched-form watch place key))
      (when (%environment-form-p form)
        (%report-lost-value place (setq reason "it comes from the environment") (%owner key)))
      (cond ((not (or reason empty-p)) (%place-value key `(setf ,place ,form)))
            ((eq (car key) 'fdefinition) (%place-removal (list key) `(fmakunbound ,(second place))))
            ((%owner key) (%place-value key `(setf ,place nil)))))))

(defun agent:class-slot (class name)
  "Return the value of the slot NAME, which the instances of the CLASS of that name share."
  (slot-value (allocate-instance (find-class class)) name))

(defsetf agent:class-slot (class name) (new)
  `(progn (%watch-shared-slot ,class ,name)
          (setf (slot-value (allocate-instance (find-class ,class)) ,name) ,new)))

(defun %watch-shared-slot (class name)
  (%watch-place class 'agent:class-slot
                (lambda ()
                  (let ((slot (%find-slot name (%shared-slots class))))
                    (if slot (car (%slot-cell slot)) (%missing))))
                name))

(defun %shared-slots (name)
  (let ((class (find-class name nil)))
    (remove-if-not (lambda (slot) (%slot-cell slot)) (and class (%class-direct-slots class)))))
