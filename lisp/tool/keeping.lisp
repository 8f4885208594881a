;;;; Keeping what the model defines, in the model's image. Each definition has a record, an object
;;;; (key form source saved): the key is (kind name...), the source is a function that returns its
;;;; text now, and SAVED is its text when the skills file last agreed with it.

(defvar %*kept* nil "The records, newest first.")
(defvar %*dropped* nil "The keys of the definitions removed since the last save.")
(defvar %*loading* nil "Is a definition from the skills file being run?")

(defun %definer-p (name)
  (and (%namep name) (eq (%symbol-mark name) '%definer)))

(defun %definition-keys (form)
  "Return the keys of what FORM, from the model or the skills file, defines."
  (let ((name (and (consp form) (consp (cdr form)) (second form))))
    (case (and name (car form))
      ((defun defmacro defgeneric define-modify-macro) `((function ,name)))
      ((defvar defparameter defconstant define-symbol-macro) `((variable ,name)))
      ((defstruct defclass define-condition deftype) `((type ,(%first-atom name))))
      ((defsetf define-setf-expander) `((setf ,name)))
      (defmethod (let ((lambda-list (find-if #'listp (cddr form))))
                   `((method ,name ,(ldiff (cddr form) (member lambda-list (cddr form)))
                             ,(mapcar #'%specializer-form (%required-part lambda-list))))))
      ((setq setf) (if (consp name) `((function ,(second (second name)))) `((variable ,name))))
      (agent:left-out (if (consp name) (list name) `((variable ,name))))
      ((let let* progn) (mapcan #'%definition-keys
                                (remove-if-not (lambda (it) (and (consp it) (%definer-p (car it))))
                                               (cdr form)))))))

(defun %keeping (form expansion scope)
  "Wrap the EXPANSION of a definition so that running it records it, with what it closes over."
  (let ((used (%collecting
                (dolist (entry scope)
                  (let ((name (if (consp entry) (second entry) entry)))
                    (when (and (%namep name)
                               (not (%memq (car form) '(defvar defparameter defconstant)))
                               (not (and (consp entry) (%memq (car entry) '(%exit %tag))))
                               (%mentions-p (list name) (cddr form) nil))
                      (%collect entry)))))))
    `(%let (%defined) (,expansion)
       (progn (%keep ',form ,(cond ((some #'consp used) t)
                                   (used
                                    `(lambda () (list ,@(%map (lambda (name) `(cons ',name ,name))
                                                              used)))))
                     ',scope)
              %defined))))

(defun %record (key)
  (dolist (record %*kept*)
    (when (equal (%ref record 0) key)
      (return record))))

(defun %add-record (key form source)
  (let ((old (%record key)) (record (%make nil key form source nil nil)))
    (setq %*kept* (cons record (if old (remove old %*kept*) %*kept*)))
    (%set record 3 (if %*loading* t (and old (%ref old 3))))
    record))

(defun %keep (form closed-over scope)
  (let* ((key (car (%definition-keys form))) (name (second key))
         (text (and (eq form (car %*source*)) (cdr %*source*))))
    (cond ((%memq (car form) '(defvar defparameter defconstant))
           (unless (eq (%symbol-mark name) '%global)
             (%set-note name '%kept t)
             (%add-record key form (lambda () (%variable-source form)))))
          ((eq closed-over t)
           (%add-record key form
                        (lambda () (%left-out-source key "it uses local functions or macros"))))
          (closed-over (%set (%add-record key form (lambda () (%closure-source scope))) 4
                             (cons scope closed-over)))
          (t (%add-record key form (lambda () (or text (setq text (%form-source form key)))))))))

(defun %keep-variable (name)
  "Record a variable that was assigned without being defined."
  (unless (or (%locked-p name) (not (%home name)) (eq (%symbol-mark name) '%global))
    (%set-note name '%kept t)
    (%add-record `(variable ,name) `(setq ,name) (lambda () (%variable-source `(setq ,name))))))

(defun %keep-function (name function)
  "Record (setf (symbol-function name) ...). A wrapper around a DEFUN leaves that as the source."
  (let ((key `(function ,name)) (form (car %*source*)))
    (cond ((and (equal (%definition-keys form) (list key))
                (%memq (%first-atom (third form)) '(lambda function)))
           (%add-record key form (lambda () (%form-source form key))))
          ((not (%record key))
           (%add-record key form (lambda () (%left-out-source key "it was not made by DEFUN")))))))

(defun %drop-definition (kind name)
  (%set-note (%function-symbol name) '%kept nil)
  (%set-note (%function-symbol name) '%left-out nil)
  (push (list kind name) %*dropped*)
  (setq %*kept* (remove-if (lambda (record) (%drops-p (list kind name) (%ref record 0))) %*kept*)))

(defun %drops-p (dropped key)
  (and (equal (second key) (second dropped))
       (eq (car dropped) (if (eq (car key) 'method) 'function (car key)))))

(defun %kept-forms ()
  (%map (lambda (record) (%ref record 1)) %*kept*))

(defun %kept-names ()
  (remove-if-not #'symbolp (%map (lambda (record) (second (%ref record 0))) %*kept*)))

(defun %forget-records (text)
  (dolist (name (%kept-names))
    (%set-note name '%kept nil))
  (setq %*kept* nil %*dropped* nil %*loaded* nil)
  "")

(defun %skill-lines (text)
  "Return a line for each definition: its name, a tab, its head and the start of its docstring."
  (let ((*print-case* :downcase) (*print-length* 20) (*print-level* 4) (*print-base* 10))
    (format nil "~{~a~%~}" (mapcar (lambda (record) (%skill-line (%ref record 0) (%ref record 1)))
                                   (reverse %*kept*)))))

(defun %skill-line (key form)
  (let* ((variable-p (eq (car key) 'variable))
         (doc (find-if #'stringp (if variable-p (cdddr form) (butlast (cddr form)))))
         (head (cond (variable-p `(defvar ,(second key)))
                     ((%definer-p (car form))
                      (remove doc (ldiff form (cdr (member-if #'listp (cddr form))))))
                     (t key))))
    (substitute #\Space #\Newline
                (format nil "~(~a~)~c~s~@[ ~a~]" (second key) (code-char 9)
                        (if (eq (car form) 'defstruct) (remove doc form) head)
                        (and doc (%clip doc 300))))))

;;; Sources

(defun %source-text (form)
  "Print FORM so that it reads back, with labels only if it has any sharing that matters."
  (with-standard-io-syntax
    (let* ((*print-case* :downcase) (*print-right-margin* 100)
           (labelled (write-to-string form :circle t)))
      (if (or (%search "#1=" labelled 0) (> (%size labelled) 20000))
          labelled
          (write-to-string form :pretty t)))))

(defmacro %or-left-out (key form)
  `(handler-case ,form
     (print-not-readable () (%left-out-source ,key "it cannot be printed"))
     (storage-condition () (%left-out-source ,key "it is too large"))))

(defun %form-source (form key)
  (%or-left-out key (%source-text (copy-tree form))))

(defun %left-out-source (key reason)
  (%source-text `(agent:left-out ,(if (eq (car key) 'variable) (second key) key) ,reason)))

(defmacro agent:left-out (name reason)
  "Stand in the skills file for a variable or a function that could not be saved."
  (let ((symbol (%function-symbol (if (consp name) (second name) name))))
    `(progn (%set-note ',symbol '%left-out
                       ,(format nil "It was left out of the saved skills, because ~a." reason))
            ,(and (atom name) `(%proclaim-special ',name)))))

(defun %variable-source (form)
  "This runs after every call, so a value is printed again only if its fingerprint has changed."
  (let* ((name (second form))
         (print (list (car form) (%fingerprint (%symbol-value name)) (cdddr form)))
         (last (%note name '%source)))
    (if (and (equal print (car last))
             (or (>= (second print) 0) (%starts-with-p "(agent:left-out" (cdr last))))
        (cdr last)
        (cdr (%set-note name '%source (cons print (%new-variable-source form name)))))))

(defun %new-variable-source (form name)
  (%or-left-out `(variable ,name)
                (%source-text (if (boundp name)
                                  `(,(if (eq (car form) 'defvar) 'defparameter (car form))
                                    ,name ,(%value-form (symbol-value name)) ,@(cdddr form))
                                  `(defvar ,name)))))

(defun %closure-source (scope)
  "Return one LET for all the definitions made in SCOPE, so that they go on sharing its variables."
  (let* ((records (reverse (remove scope %*kept* :key (lambda (it) (car (%ref it 4)))
                                   :test-not #'eq)))
         (variables (remove-duplicates (mapcan (lambda (it) (funcall (cdr (%ref it 4)))) records)
                                       :key #'car :from-end t)))
    (%or-left-out (%ref (car records) 0)
                  (%source-text `(let ,(mapcar (lambda (it) (list (car it) (%value-form (cdr it))))
                                               variables)
                                   ,@(mapcar (lambda (it) (copy-tree (%ref it 1))) records))))))
