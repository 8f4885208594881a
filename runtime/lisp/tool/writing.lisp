;;;; Writing a value as source. What has no printed form is written as a list that starts with a
;;;; marker, such as (agent:table equal ("a" . 1)), and AGENT:RESTORE builds it again. A part that
;;;; is held twice is (agent:shared label part), and after that just (agent:shared label). If
;;;; several places hold it, each has it in full, and the first to be loaded builds it. A label that
;;;; only one value uses is below zero. A large value has the same form, but in a file of its own.

(defconstant %inline-limit 4000 "The most parts in a value that is written in the skills file.")
(defconstant %value-limit 1000000 "The most parts in a saved value. Eight characters count as one.")
(defconstant %depth-limit 100000 "How deep they may lie, if they are to be loaded again.")
(defconstant %too-large "it is too large")

(defvar %*code* nil "The forms of the closures in the value at hand.")
(defvar %*timing* nil "When the value at hand is to be loaded.")
(defvar %*symbols* nil "For --keep, a list that collects the symbols in values, which stay inline.")
(defvar %*to-store* nil "The files for large values that are yet to be written, each (name text).")
(defvar %*part-labels* (make-hash-table :test 'eq) "The label of each shared part.")
(defvar %*last-label* (%clock) "No run is to use the labels of another.")
(defvar %*labelled-parts* (make-hash-table) "The part that each label in the file stands for.")

(%defprimitive %survey (values room))   ; a survey of each: see machine/survey.rs

(defmacro %survey-fingerprint (survey) `(car ,survey))
(defmacro %survey-hash (survey) `(second ,survey))
(defmacro %survey-size (survey) `(third ,survey))
(defmacro %survey-objects-p (survey) `(fourth ,survey))
(defmacro %survey-repeated (survey) `(%listed (nth 4 ,survey)))
(defmacro %survey-shared (survey) `(%listed (nth 5 ,survey)))
(defmacro %survey-functions (survey) `(nth 6 ,survey))

(defun %survey-of (value)
  (car (%survey (list value) %value-limit)))

(defun %source-text (form &optional (package *package*) large-p)
  "Print FORM so that it reads back in PACKAGE. Unless it is LARGE-P, it is laid out for people."
  (let ((text (%standard-text form package :circle (not large-p))))
    (%refuse-secret text)
    (%part-line-ends (if (or (> (length text) 5000) (search "#1=" text))
                         text
                         (%standard-text form package :pretty t)))))

(defun %standard-text (form package &rest options)
  (with-standard-io-syntax
    (let ((*package* package) (*print-case* :downcase) (*print-right-margin* 100))
      (apply #'write-to-string form options))))

(defun %refuse-secret (text)
  (unless (equal (%masked text) text)
    (error "it holds a secret from the environment. Compute it in a function instead")))

(defun %part-line-ends (text)
  "Put a backslash inside each CRLF that a string in TEXT holds, lest it pass for a line's end."
  (%replace-all %crlf (%make t #\Return #\\ #\Newline) text))

;;; Symbols that are in no package

(defun %give-alias (name)
  "A definition's NAME that is in no package is written as one that is, so that others can use it."
  (unless (%nameable-p name)
    (%set-note name '%alias (intern (format nil "~a-~36r" name (%clock)) %user-package))))

(defun %nameable-p (name)
  (or (consp name) (symbol-package name) (%note name '%alias)))

(defun %homeless-label (symbol)
  "Return the label of SYMBOL, which is being saved, and of which only the name will come back."
  (when (or (symbol-plist symbol) (boundp symbol))
    (%remark-homeless symbol))
  (%label symbol))

(defun %remark-homeless (symbol)
  (unless (%nameable-p symbol)
    (%remark-loss (format nil "What ~s holds" symbol) "it is in no package")))

(defun %code-copy (form)
  (cond ((consp form) (cons (%code-copy (car form)) (%code-copy (cdr form))))
        ((and (stringp form) (%secret-marker form)) (%value-form form nil))
        ((not (%namep form)) form)
        (t (unless (%nameable-p form)
             (%homeless-label form))
           (or (%note form '%alias) form))))

;;; Writing

(defun %value-form (value shared)
  "Return a form that makes VALUE, or signal an error. SHARED are the parts that others hold too."
  (let ((survey (%survey-of value)) (names (%new-table 'eq)) (count 0) (%*timing* nil))
    (when (> (%survey-size survey) %value-limit)
      (error %too-large))
    (dolist (part (%survey-repeated survey))
      (%puthash part names (decf count)))
    (dolist (part shared)
      (%puthash part names (%label part))
      (%note-timing :linked))
    (multiple-value-bind (data marked-p) (%marked-copy value names)
      (let* ((timing (%listify %*timing*))
             (form (cond (marked-p `(agent:restore ',data ,@timing))
                         ((or (consp data) (and (%namep data) (not (keywordp data)))) `',data)
                         (t data))))
        (cond ((and (> (%survey-size survey) %inline-limit) (not %*symbols*))
               `(agent:stored ,(%new-value-file form) ,@timing))
              (t (%refuse-secret (%standard-text form *package* :circle t))
                 form))))))

(defun %closures-code ()
  "Return the code in the value at hand, as a definition: loading it runs only its macros."
  `(defun nil ,@(mapcar #'car %*code*)))

(defun %note-timing (timing)
  "Note when the value at hand is to be loaded. restoring.lisp explains each TIMING."
  (setq %*timing* (find-if (lambda (it) (or (eq it timing) (eq it %*timing*)))
                           '(:environment :at-once :linked))))

(defun %new-value-file (form)
  "Return the name of a new file for FORM. It is read late, so in a package that never changes."
  (let ((name (format nil "~d.lisp" (incf %*last-label*))))
    (push (list name (%join (%source-text form %standard-package t) %newline)) %*to-store*)
    name))

(defun %marked-copy (value names)
  "Return VALUE as a tree, and whether that holds any marker. NAMES has the labels of its parts."
  (let ((met (%new-table 'eq)) (symbols (%new-table 'eq)) (room (* 4 %value-limit)) (marked-p nil))
    (labels ((mark (marker parts)
               (setq marked-p t)
               (cons marker parts))
             (copy (object depth)
               (cond ((%namep object) (or (gethash object symbols) (copy-name object)))
                     ((or (symbolp object) (numberp object) (characterp object)) object)
                     ((gethash object names) (share object (gethash object names) depth))
                     (t (copy-new object (+ depth 1)))))
             (copy-name (name)
               (when %*symbols*
                 (push name %*symbols*))
               (cond ((%memq name %markers) (mark 'agent:call `(intern ,(string name) "AGENT")))
                     ((%nameable-p name) (%puthash name symbols (or (%note name '%alias) name)))
                     (t (share name (%homeless-label name) 0))))
             (share (object label depth)
               (let ((again-p (shiftf (gethash object met) t)))
                 (mark 'agent:shared (cons label (unless again-p (list (copy-new object depth)))))))
             (copy-new (object depth)
               (let ((parts (and (atom object) (%marked-parts object))))
                 (cond ((> depth %depth-limit) (error %too-large))
                       ((consp object) (copy-conses object depth))
                       (parts (mark (car parts) (copy (cdr parts) depth)))
                       ((simple-vector-p object) (map 'vector (lambda (it) (copy it depth)) object))
                       (t object))))
             (copy-conses (list depth)
               (%collecting
                 (loop do (when (< (decf room) 0) ; a closure's code may be circular
                            (error %too-large))
                          (%collect (copy (pop list) depth))
                       until (or (atom list) (gethash list names)))
                 (%set-cdr %tail (copy list depth)))))
      (values (copy value 0) marked-p))))

(defun %label (part)
  (or (gethash part %*part-labels*) (setf (gethash part %*part-labels*) (incf %*last-label*))))

(defun %marked-parts (object)
  "Return a marker and the parts of OBJECT, or NIL if it prints as it is."
  (typecase object
    (simple-string (%secret-marker object))
    ((or symbol simple-vector simple-bit-vector) nil)
    (array (%array-parts object))
    (hash-table `(agent:table ,(hash-table-test object) ,@(%entries object)))
    (function (let ((name (%function-name object)))
                (cond ((and (not (eq name 'lambda)) (eq (fboundp name) object)
                            (not (member name %*unkept* :test #'equal)))
                       (%note-timing :linked)
                       (list 'agent:named-function name))
                      (t (%note-timing :at-once)
                         (cons 'agent:closure (car (push (%closure-parts object) %*code*)))))))
    (pathname (and (%secret-marker (namestring object))
                   `(agent:call pathname ,(namestring object))))
    (package `(agent:call find-package ,(package-name object)))
    (class `(agent:call find-class ,(class-name object)))
    (t (case (%kind object)
         (quri:uri `(agent:call quri:uri ,(quri:render-uri object)))
         (random-state `(agent:call %make random-state ,@(%listed (%add (vector) object))))
         (t (%instance-parts object))))))

(defun %array-parts (array)
  (let ((size (array-total-size array)) (type (array-element-type array)))
    (multiple-value-bind (target offset) (array-displacement array)
      (cond (target `(agent:call make-array ,(array-dimensions array) :element-type ,type
                                 :displaced-to ,target :displaced-index-offset ,offset))
            (t `(agent:complex-array
                 ,(copy-seq (make-array size :element-type type :displaced-to array))
                 ,(array-dimensions array)
                 ,(and (array-has-fill-pointer-p array) (fill-pointer array))
                 ,(adjustable-array-p array)))))))

(defun %instance-parts (object)
  (let* ((own (and (%instance-p object) (class-of object)))
         (name (cond (own (class-name own))
                     ((eq (type-of object) t) (%kind object))
                     (t (type-of object))))
         (class (and own (find-class name nil))))
    (unless (and class (or (eq class own)
                           (equal (%slot-names object) (%slot-names (allocate-instance class)))))
      (error "it holds ~:[a~;an outdated~] ~(~a~), which cannot be printed" class name))
    (when (%memq name %*unkept*)
      (error "it holds a ~(~a~), and --eval saves no new type" name))
    (%note-timing :linked)
    `(agent:instance ,name ,@(loop for slot in (%class-slots class)
                                   for value = (%raw-slot object (%slot-name slot))
                                   unless (or (%slot-cell slot) (%missing-p value))
                                     collect (cons (%slot-name slot) value)))))
